package org.ofi4j.stress.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;
import org.ofi4j.spi.Provider;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.Target;
import org.ofi4j.stress.Form;

/** A call that never comes back from a provider holds the domain's lock. Even that hang is not silent. */
class StuckProviderTest {
    @Test
    void theLogAndADescriptionSaySo() throws Exception {
        assumeTrue(Form.isLong(), "it waits for 10 s");
        Target target = Target.parse("java:efa");
        ProviderDomain device = Provider.find(target).open(target, new DomainOptions());
        try (StallLog log = new StallLog("inside a call");
                Domain domain = Domain.open(giving(device), "java:efa", new DomainOptions())) {
            device.lock().lock();
            try {
                assertThat(CompletableFuture.supplyAsync(domain::describe).get(1, TimeUnit.MINUTES))
                        .startsWith("java:efa is busy: a thread has been inside a call for 5 s");
                assertThat(log.stalls.poll(1, TimeUnit.MINUTES)).startsWith("STALL: a thread has been inside");
            } finally {
                device.lock().unlock();
            }
            assertThat(domain.describe()).isEqualTo("java:efa has 0 outstanding operations");
        }
    }

    private static Provider giving(ProviderDomain device) {
        return new Provider() {
            @Override
            public List<String> targets() {
                return List.of("java:efa");
            }

            @Override
            public List<String> devices(Target target) {
                return List.of();
            }

            @Override
            public ProviderDomain open(Target target, DomainOptions options) {
                return device;
            }
        };
    }
}
