import org.jspecify.annotations.NullMarked;

/** What programs call, and what a provider implements. */
@NullMarked
@SuppressWarnings("module") // The providers are compiled later.
module org.ofi4j {
    requires static transitive org.jspecify;
    requires java.management;
    requires jdk.jfr;
    requires jdk.unsupported;

    exports org.ofi4j;
    exports org.ofi4j.spi;
    exports org.ofi4j.internal to
            org.ofi4j.bridge,
            org.ofi4j.emulation;
    exports org.ofi4j.internal.guard to
            org.ofi4j.bridge,
            org.ofi4j.emulation;
    exports org.ofi4j.internal.memory to
            org.ofi4j.emulation;

    uses org.ofi4j.spi.Provider;
}
