package org.ofi4j.spark.transport;

import java.io.IOException;
import java.nio.file.Path;

/** Where a server's blocks lie. Threads: the transport's disk threads, several at a time. */
public interface BlockSource {
    /** Some bytes of a file. */
    record Range(Path file, long offsetBytes, long sizeBytes) {}

    /** Finds a block. The client gets the text of whatever this throws. */
    Range locate(BlockName block) throws IOException;
}
