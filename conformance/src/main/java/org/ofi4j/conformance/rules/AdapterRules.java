package org.ofi4j.conformance.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.abort;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.ofi4j.Adapter;
import org.ofi4j.Domain;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.conformance.fixture.Port;
import org.ofi4j.spi.Target;

/** ADAPTER: listing and choosing a host's adapters. */
final class AdapterRules extends RuleGroup {
    private static final int COUNT = 4;

    @Test
    void adapter1_bothListsNameTheSameAdapters() {
        String target = fixture.a().domain().toString();
        List<Adapter> adapters = Domain.adapters(target);
        assertThat(adapters)
                .map(Adapter::name)
                .as("the names of the adapters")
                .isNotEmpty()
                .doesNotHaveDuplicates()
                .isEqualTo(Domain.devices(target));
        assertThat(Domain.adapters(target)).as("a second list").isEqualTo(adapters);
    }

    @Test
    void adapter2_eachEmulatedAdapterHasItsPlace() {
        List<Adapter> adapters = Domain.adapters(emulatedHost());
        assertThat(adapters).map(Adapter::name).as("the names").hasSize(COUNT).doesNotHaveDuplicates();
        assertThat(adapters)
                .map(adapter -> adapter.pciAddress().orElse("none"))
                .as("the PCI addresses")
                .allMatch(address -> address.matches("\\p{XDigit}{4}:\\p{XDigit}{2}:\\p{XDigit}{2}\\.[0-7]"))
                .doesNotHaveDuplicates();
        assertThat(adapters).allMatch(adapter -> adapter.numaNode().isPresent(), "on a NUMA node");
    }

    @Test
    void adapter3_eachAdapterOpensByItsNameAndReachesTheOthers() {
        String host = emulatedHost();
        List<Port> ports = Domain.devices(host).stream()
                .map(name -> fixture.another(host + ",device=" + name).port())
                .toList();
        for (int i = 0; i < COUNT; i++) {
            connect(ports.get(i), ports.get((i + 1) % COUNT));
            assertDelivers(a, b, 64);
            if (a.party().has(Feature.RMA)) {
                assertWritesAndReads(a, b, 4 * KIB);
            }
        }
        assertThatThrownBy(() -> Domain.open(host + ",device=unlisted").close(), "opening an unlisted adapter")
                .isInstanceOfAny(FabricException.class, IllegalArgumentException.class)
                .hasMessageContaining("unlisted");
    }

    /** A's target with several adapters, unless it cannot have them. */
    private String emulatedHost() {
        Target own = Target.parse(fixture.a().domain().toString());
        assumeTrue(
                Stream.of("devices", "device", "numa", "near", "rank")
                        .allMatch(key -> own.value(key, "").isEmpty()),
                "the target chooses its adapters itself");
        String host = own + ",devices=" + COUNT;
        try {
            Domain.open(host).close();
            return host;
        } catch (IllegalArgumentException e) {
            return abort("the target lacks the key devices");
        }
    }
}
