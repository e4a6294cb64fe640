package org.ofi4j.emulation.link.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class WakeableEventLoopTest {
    @ParameterizedTest
    @EnumSource
    void aWakeUpThatComesBeforeTheSleepEndsIt(IoBackend io) {
        assumeTrue(io.whyUnavailable() == null || "true".equals(System.getenv("CI")));
        WakeableEventLoop loop = new WakeableEventLoop(io);
        CompletableFuture.runAsync(loop::wake).join();
        long sleep = TimeUnit.SECONDS.toNanos(10);
        long start = System.nanoTime();

        loop.run(sleep);

        assertThat(System.nanoTime() - start).isLessThan(sleep / 2);
        loop.end();
    }
}
