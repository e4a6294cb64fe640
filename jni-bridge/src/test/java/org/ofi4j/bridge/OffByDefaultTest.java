package org.ofi4j.bridge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ofi4j.Access;
import org.ofi4j.AtomicOperation;
import org.ofi4j.AtomicType;
import org.ofi4j.Capabilities;
import org.ofi4j.Domain;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.Guard;
import org.ofi4j.Limit;
import org.ofi4j.Operation;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;
import org.ofi4j.harness.ChildCommand;
import org.ofi4j.harness.ChildProcess;

/** What no guard can make safe takes {@code guards=partial}. */
@Timeout(120)
class OffByDefaultTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "native:tcp | lose sends",
                "native:tcp,guards=on | lose sends",
                "native:shm | a dead peer",
                "soft:efa,shm=on | leave shm=on out",
                "native:efa,shm=on | leave shm=on out"
            })
    void anUnsafeTargetSaysWhyItDoesNotOpen(String target, String words) {
        assertThatThrownBy(() -> Domain.open(target))
                .isInstanceOf(FabricException.class)
                .hasMessageContainingAll("off by default", words, "guards=partial", "java:efa", "ENODATA");
    }

    @Test
    void efaDirectHasNoSharedMemoryToRefuse() {
        Pair.open("soft:efa-direct").close();

        try (Domain domain = Domain.open("soft:efa-direct,shm=on")) {
            assertThat(domain.capabilities().has(Feature.SAME_HOST_PEER)).isFalse();
        }
    }

    @Test
    void efaRefusesAnAtomicAndKeepsTheSameGuardsWhereItAllowsOne() {
        try (Pair pair = new Pair("soft:efa");
                Domain partial = Pair.open("soft:efa,guards=partial")) {
            Capabilities offered = pair.a.domain.capabilities();
            Region local = pair.a.domain.allocate(1);
            Region cell = pair.b.domain.allocate(1, Access.values());
            Operation sum = new Operation()
                    .atomic(pair.a.peer, AtomicOperation.SUM, AtomicType.INT8, local, 0, 1, cell.export(), 0);

            assertThatThrownBy(() -> pair.a.endpoint.tryPost(sum)).hasMessageContainingAll("ATOMICS", "EOPNOTSUPP");
            assertThat(offered.features()).contains(Feature.RMA).doesNotContain(Feature.ORDERED_ATOMICS);
            assertThat(partial.capabilities().features()).contains(Feature.ATOMICS);
            assertThat(partial.capabilities().guards()).isNotEmpty().isEqualTo(offered.guards());
        }
    }

    /** A process has one soft device, so each generation takes a child. */
    @ParameterizedTest
    @CsvSource({"read, true", "none, false"})
    void efaOffersNoRmaThatLibfabricWouldEmulate(String generation, boolean reads) throws IOException {
        Pair.open("soft:efa").close();
        try (ChildProcess child =
                ChildCommand.java(getClass(), "soft:efa,rdma=" + generation).start()) {
            assertThat(child.finish(Duration.ofMinutes(1)))
                    .contains("on: RMA false, reads " + reads + ", has a size " + reads + ", defers keys false")
                    .contains("on grants: write false, read " + reads)
                    .contains("partial grants: write true, read true")
                    .contains("partial: RMA true, reads " + reads + ", has a size true, defers keys true");
        }
    }

    public static void main(String[] arguments) {
        for (String guards : new String[] {"on", "partial"}) {
            try (Domain domain = Domain.open(arguments[0] + ",guards=" + guards)) {
                Capabilities offered = domain.capabilities();
                System.out.printf(
                        "%s: RMA %b, reads %b, has a size %b, defers keys %b%n",
                        guards,
                        offered.has(Feature.RMA),
                        offered.has(Feature.DEVICE_READ),
                        offered.limit(Limit.RMA_SIZE) > 0,
                        offered.guards().contains(Guard.DEFER_KEY_CLOSE));
                RemoteRegion exported = domain.allocate(1, Access.values()).export();
                System.out.printf(
                        "%s grants: write %b, read %b%n",
                        guards, exported.allows(Access.REMOTE_WRITE), exported.allows(Access.REMOTE_READ));
            }
        }
    }
}
