package org.ofi4j.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Access;
import org.ofi4j.Adapter;
import org.ofi4j.Domain;
import org.ofi4j.FabricException;
import org.ofi4j.Messenger;
import org.ofi4j.Region;
import org.ofi4j.group.DomainGroup;

/** Emulated hosts with several adapters. */
class AdaptersTest {
    private static final Duration FOREVER = Duration.ofSeconds(-1);
    private static final int BYTES = 4 << 20;

    @ParameterizedTest
    @ValueSource(strings = {"java", "sim"})
    void eachAdapterHasItsPlace(String provider) {
        assertThat(Domain.adapters(provider + ":efa")).containsExactly(new Adapter(provider + "_0"));
        assertThat(Domain.adapters(provider + ":efa,devices=3"))
                .map(Adapter::toString)
                .containsExactly(
                        provider + "_0 at PCI 0000:11:00.0 on NUMA node 0",
                        provider + "_1 at PCI 0000:12:00.0 on NUMA node 0",
                        provider + "_2 at PCI 0000:51:00.0 on NUMA node 1");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "devices=4,numa=1 | sim_2 sim_3",
                "devices=1,numa=1 | sim_0",
                "devices=32,near=0000:28:00.0 | sim_4 sim_5 sim_6 sim_7",
                "devices=32,near=84:00.0 | sim_31"
            })
    void theKeysNarrowTheChoice(String keys, String names) {
        assertThat(Domain.devices("sim:efa," + keys)).containsExactly(names.split(" "));
    }

    @ParameterizedTest
    @ValueSource(strings = {"devices=0", "devices=33", "rate=0", "rate=fast", "rate=1:2", "device=sim_0,rank=1"})
    void aWrongKeyIsRefused(String keys) {
        assertThatIllegalArgumentException().isThrownBy(() -> Domain.open("sim:efa," + keys));
    }

    @ParameterizedTest
    @ValueSource(strings = {"devices=2,device=java_2", "devices=2,numa=2", "devices=2,near=0000:28:00.0", "numa=1"})
    void aPlaceThatTheHostLacksIsRefused(String keys) {
        assertThatThrownBy(() -> Domain.open("java:efa," + keys))
                .isInstanceOf(FabricException.class)
                .hasMessageContaining("ENODATA");
    }

    @Test
    void theDomainsOfAGroupAreOnOneHostOfOneSimulation() {
        try (DomainGroup first = DomainGroup.open("sim:efa,devices=4,numa=1");
                DomainGroup second = DomainGroup.open("sim:efa,devices=3")) {
            assertThat(hostsOf(first)).containsExactly("host1", "host1");
            assertThat(hostsOf(second)).containsExactly("host2", "host2", "host2");
        }
    }

    private static List<String> hostsOf(DomainGroup group) {
        return group.domains().stream()
                .map(domain -> domain.capabilities().ioPath().replaceFirst(".* on ", ""))
                .toList();
    }

    @Test
    void anAdaptersDomainsShareItsRateAndItsFailure() {
        try (Simulation simulation = new Simulation(1)) {
            String host = "sim:efa,devices=2,rate=8:4";
            Domain sink = simulation.open("b", "sim:efa,devices=1");
            Domain first = simulation.open("a", host + ",rank=0");
            Domain second = simulation.open("a", host + ",rank=1");
            Domain sibling = simulation.open("a", host + ",rank=2");
            assertThat(nanosForAByte(sink, first)).isBetween(1.0, 1.1);
            assertThat(nanosForAByte(sink, first, second)).isBetween(2.0, 2.2);
            assertThat(nanosForAByte(sink, first, sibling)).isBetween(2.0, 2.2);

            simulation.inject(new Fault.AdapterRate("b", "sim_0", 2));
            simulation.inject(new Fault.AdapterDown("a", "sim_1"));
            assertThat(nanosForAByte(sink, first)).isBetween(4.0, 4.1);
            simulation.inject(Duration.ofNanos(100L * BYTES), new Fault.AdapterUp("a", "sim_1"));
            assertThat(nanosForAByte(sink, second)).isBetween(104.0, 104.4);
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> simulation.inject(new Fault.AdapterDown("a", "sim_2")));
        }
    }

    /** Lets each writer write the same number of bytes, all at once. */
    private static double nanosForAByte(Domain sink, Domain... writers) {
        long start = sink.scheduler().nanoTime();
        try (Messenger target = Messenger.open(sink);
                Region into = sink.allocate(BYTES, Access.REMOTE_WRITE)) {
            List.of(writers).stream()
                    .map(domain -> {
                        Messenger writer = Messenger.open(domain);
                        target.peer(writer.address());
                        return writer.write(
                                writer.peer(target.address()), into.view(0, BYTES), into.export(), 0, FOREVER);
                    })
                    .toList()
                    .forEach(write -> write.join());
        }
        return (double) (sink.scheduler().nanoTime() - start) / BYTES;
    }
}
