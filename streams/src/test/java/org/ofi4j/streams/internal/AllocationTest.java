package org.ofi4j.streams.internal;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ofi4j.Domain;

@Timeout(120)
class AllocationTest {
    private static final Copier UNTOUCHED = (buffer, index, length) -> {};
    private static final int MESSAGES = 2000;

    @ParameterizedTest
    @CsvSource({"java:efa, 64", "java:efa-direct, 20000", "java:efa, 65536"})
    void aMessageAllocatesNothing(String target, int lengthBytes) throws IOException {
        try (Domain domain = Domain.open(target + ",link=tcp,reorder=off")) {
            Multiplexer one = new Multiplexer(domain, 1, 1 << 20);
            Multiplexer two = new Multiplexer(domain, 1, 1 << 20);
            Stream from = one.open(Buffering.DEFAULT, Buffering.DEFAULT);
            Stream to = two.open(Buffering.DEFAULT, Buffering.DEFAULT);
            from.connect(to.greeting());
            to.connect(from.greeting());
            ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
            long beforeBytes = 0;
            for (int i = -MESSAGES; i < MESSAGES; i++) {
                beforeBytes = i == 0 ? threads.getCurrentThreadAllocatedBytes() : beforeBytes;
                from.write(UNTOUCHED, lengthBytes);
                for (int left = lengthBytes; left > 0; left -= to.read(UNTOUCHED, left)) {
                    one.poll();
                    two.poll();
                }
            }
            // The timers allocate a little each second, and the smallest object has 16 bytes.
            assertThat((threads.getCurrentThreadAllocatedBytes() - beforeBytes) / MESSAGES)
                    .isLessThan(16);
        }
    }
}
