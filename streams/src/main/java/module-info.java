/** Byte streams over a fabric. */
@SuppressWarnings("module") // The Netty channels are compiled later.
module org.ofi4j.streams {
    requires transitive org.ofi4j;

    exports org.ofi4j.streams;
    exports org.ofi4j.streams.internal to
            org.ofi4j.netty;
}
