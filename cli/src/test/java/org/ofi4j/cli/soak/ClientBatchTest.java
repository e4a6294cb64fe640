package org.ofi4j.cli.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ClientBatchTest {
    @Test
    void aFullRunBringsASoftServerMoreDevicesThanItHoldsAtOnce() {
        List<ClientBatch> batches = new ArrayList<>();
        ClientBatch.plan(batches, "soft:efa,datapath=verbs,timeout=5s", 0, 9999, new SplittableRandom(0));

        assertThat(batches.stream()
                        .flatMapToInt(batch -> IntStream.range(batch.first(), batch.end()))
                        .toArray())
                .isEqualTo(IntStream.range(0, 9999).toArray());
        assertThat(batches.stream()
                        .filter(batch -> batch.target().equals("java:efa,timeout=5s"))
                        .mapToInt(ClientBatch::clients)
                        .sum())
                .isGreaterThan(4096);
        assertThat(batches).anyMatch(batch -> batch.target().startsWith("soft:"));
        assertThat(batches).anyMatch(batch -> batch.stop().toSeconds() > 10 && batch.continues());
    }
}
