package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.FileInputStream;
import java.io.IOException;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;

@Timeout(60)
@EnabledOnOs(OS.LINUX)
class RawDescriptorTest {
    @Test
    void theNumberNamesThePipeThatBecomesReadable() throws IOException, InterruptedException {
        try (Domain domain = Domain.open("java:efa");
                CompletionQueue queue = domain.completionQueue();
                FileInputStream pipe = new FileInputStream("/proc/self/fd/" + queue.rawDescriptor())) {
            Semaphore woken = new Semaphore(0);
            assertThat(queue.tryWait(woken::release)).isTrue();
            assertThat(pipe.available()).isZero();
            queue.signal();
            woken.acquire();
            assertThat(pipe.available()).isOne();
        }
    }
}
