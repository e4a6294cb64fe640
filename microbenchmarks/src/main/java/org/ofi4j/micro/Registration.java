package org.ofi4j.micro;

import java.nio.ByteBuffer;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;

/** One registration of memory that exists, with its close. Threads: one. */
@SuppressWarnings("NullAway.Init") // JMH calls prepare
public class Registration extends DomainPairBenchmark {
    /** The buffer's size. */
    @Param({"4096", "1048576"})
    public int bytes;

    private ByteBuffer buffer;

    @Override
    void prepare() {
        pair.connect(BATCH);
        buffer = ByteBuffer.allocateDirect(bytes);
    }

    /** Registers the buffer, and closes the region. */
    @Benchmark
    public void registerAndClose() {
        pair.receiver.domain.register(buffer).close();
    }
}
