/** Netty's socket channels over a fabric. */
module org.ofi4j.netty {
    requires transitive org.ofi4j;
    requires transitive io.netty.transport;
    requires io.netty.buffer;
    requires io.netty.common;
    requires org.ofi4j.streams;

    exports org.ofi4j.netty;
}
