package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.lang.ref.Reference;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.ofi4j.DomainOptions;
import org.ofi4j.spi.Memory;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.Target;

class ClosedWhileAllocatingTest {
    private static final String MEMORY_FILE = ".*ofi4j-memory.*";

    @Test
    void memoryThatNeverGetsRegisteredKeepsNoDescriptor() {
        ProviderDomain domain = new JavaProvider().open(Target.parse("java:efa"), new DomainOptions());
        Memory first = domain.allocate(1 << 20); // It also withdraws what other tests have dropped.
        long open = Descriptors.count(MEMORY_FILE);

        domain.close();
        List<Memory> kept = List.of(first, domain.allocate(1 << 20));

        assumeTrue(open > 0, "this host lends no memory");
        assertThat(Descriptors.count(MEMORY_FILE)).isLessThan(open);
        Reference.reachabilityFence(kept);
    }
}
