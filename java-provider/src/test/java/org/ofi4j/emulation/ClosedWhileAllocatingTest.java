package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.ofi4j.DomainOptions;
import org.ofi4j.spi.Memory;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.Target;

class ClosedWhileAllocatingTest {
    private static long memoryFiles() {
        File[] descriptors = new File("/proc/self/fd").listFiles();
        return descriptors == null
                ? 0
                : Arrays.stream(descriptors)
                        .filter(ClosedWhileAllocatingTest::isMemoryFile)
                        .count();
    }

    private static boolean isMemoryFile(File descriptor) {
        try {
            return Files.readSymbolicLink(descriptor.toPath()).toString().contains("ofi4j-memory");
        } catch (IOException closed) {
            return false;
        }
    }

    @Test
    void memoryThatNeverGetsRegisteredKeepsNoDescriptor() {
        ProviderDomain domain = new JavaProvider().open(Target.parse("java:efa"), new DomainOptions());
        Memory first = domain.allocate(1 << 20); // It also withdraws what other tests have dropped.
        long open = memoryFiles();

        domain.close();
        List<Memory> kept = List.of(first, domain.allocate(1 << 20));

        assumeTrue(open > 0, "this host lends no memory");
        assertThat(memoryFiles()).isLessThan(open);
        Reference.reachabilityFence(kept);
    }
}
