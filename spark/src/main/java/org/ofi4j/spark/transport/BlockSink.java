package org.ofi4j.spark.transport;

import io.netty.buffer.ByteBuf;
import java.io.IOException;

/** Takes the blocks of one fetch, in the order of their names. Threads: the transport's, one call at a time. */
public interface BlockSink {
    /** Whether {@link #accept} may block. It then runs on a disk thread, and must not retain its bytes. */
    boolean writesToDisk();

    /**
     * Takes the next bytes of the current block. What it throws fails the fetch.
     *
     * @param part valid during the call, or until it is released if the sink retains it
     * @param endsBlock whether the block is now whole. A block of no bytes has one empty part.
     */
    void accept(ByteBuf part, boolean endsBlock) throws IOException;

    /**
     * Says that no more will come. It is the last call, and is made only if a block is missing.
     *
     * @param cause an {@link IOException} if another try may help, and a {@link
     *     java.util.concurrent.CancellationException} after {@link Transport#cancel}
     */
    void fail(Throwable cause);
}
