package org.ofi4j.spi;

import java.nio.ByteBuffer;

/** The pages behind some {@link Memory}, where a provider can give them back before a collection. Threads: any. */
public interface Pages {
    /** The address of the first byte of any direct buffer. The API finds by it the regions that are made of views. */
    long addressOf(ByteBuffer direct);

    /**
     * Gives the pages back to the system. Their addresses must stay readable, writable and nobody else's for as long as
     * a view exists. It is called at most once, when no region uses the memory, and perhaps after the domain's close.
     */
    void discard();
}
