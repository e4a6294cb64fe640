package org.ofi4j.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Timeout(300)
class LibraryPeersTest {
    /** Long messages travel in pieces, and a trial ends only when each has been counted once. */
    @ParameterizedTest
    @EnumSource(names = {"AERON", "JUCX"})
    void passesShortAndLongMessages(Rival rival) throws Exception {
        assumeTrue(rival != Rival.JUCX || System.getenv("OFI4J_UCX_PREFIX") != null, "OFI4J_UCX_PREFIX is not set");

        try (Contestant pair = rival.start(new Workload(Workload.Kind.RATE, 8))) {
            for (long size : new long[] {0, 64, 1 << 20}) {
                assertThat(pair.run(size, 3).meanNanos()).isPositive();
            }
        }
        assertThat(ProcessHandle.current().descendants()).noneMatch(ProcessHandle::isAlive);
    }
}
