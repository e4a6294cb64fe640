/** The {@code java:} and {@code sim:} targets, and the simulation. */
@SuppressWarnings("requires-automatic") // Agrona names its module in its manifest.
module org.ofi4j.emulation {
    requires transitive org.ofi4j;
    requires io.netty.common;
    requires io.netty.transport;
    requires io.netty.transport.classes.epoll;
    requires io.netty.transport.classes.io_uring;
    requires io.netty.transport.unix.common;
    requires jdk.unsupported;
    requires org.agrona;

    exports org.ofi4j.sim;

    provides org.ofi4j.spi.Provider with
            org.ofi4j.emulation.JavaProvider,
            org.ofi4j.sim.SimProvider;
}
