/** What programs call, and what a provider implements. */
@SuppressWarnings("module") // The bridge is compiled later.
module org.ofi4j {
    requires static transitive org.jspecify;
    requires java.management;
    requires jdk.jfr;
    requires jdk.unsupported;

    exports org.ofi4j;
    exports org.ofi4j.spi;
    exports org.ofi4j.internal to
            org.ofi4j.bridge;
    exports org.ofi4j.internal.guard to
            org.ofi4j.bridge;

    uses org.ofi4j.spi.Provider;
}
