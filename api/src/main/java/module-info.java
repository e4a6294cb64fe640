/** What programs call, and what a provider implements. */
module org.ofi4j {
    requires static transitive org.jspecify;
    requires java.management;
    requires jdk.jfr;
    requires jdk.unsupported;

    exports org.ofi4j;
    exports org.ofi4j.spi;

    uses org.ofi4j.spi.Provider;
}
