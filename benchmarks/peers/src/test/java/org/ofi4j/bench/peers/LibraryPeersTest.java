package org.ofi4j.bench.peers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.ofi4j.bench.runner.TrialRunner;

@Timeout(300)
class LibraryPeersTest {
    /** Long messages travel in pieces, and a trial ends only when each has been counted once. */
    @ParameterizedTest
    @EnumSource(names = {"AERON", "JUCX"})
    void passesShortAndLongMessages(PeerProgram program) throws Exception {
        assumeTrue(
                program != PeerProgram.JUCX || System.getenv("OFI4J_UCX_PREFIX") != null,
                "OFI4J_UCX_PREFIX is not set");

        try (TrialRunner pair = program.start(new WorkloadSpec(WorkloadSpec.Kind.RATE, 8))) {
            for (long size : new long[] {0, 64, 1 << 20}) {
                assertThat(pair.run(size, 3).meanNanos()).isPositive();
            }
        }
        assertThat(ProcessHandle.current().descendants()).noneMatch(ProcessHandle::isAlive);
    }
}
