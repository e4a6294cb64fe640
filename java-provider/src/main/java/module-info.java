import org.jspecify.annotations.NullMarked;

/** The {@code java:} and {@code sim:} targets, and the simulation. */
@NullMarked
@SuppressWarnings("requires-automatic") // Agrona names its module in its manifest.
module org.ofi4j.emulation {
    requires transitive org.ofi4j;
    requires jdk.unsupported;

    // The jar has these inside, under org.ofi4j.shaded, so only the compiler needs them.
    requires static io.netty.common;
    requires static io.netty.transport;
    requires static io.netty.transport.classes.epoll;
    requires static io.netty.transport.classes.io_uring;
    requires static io.netty.transport.unix.common;
    requires static org.agrona;

    // The Netty inside needs these.
    requires java.logging;
    requires static jdk.jfr;

    exports org.ofi4j.sim;

    provides org.ofi4j.spi.Provider with
            org.ofi4j.emulation.JavaProvider,
            org.ofi4j.sim.SimProvider;
}
