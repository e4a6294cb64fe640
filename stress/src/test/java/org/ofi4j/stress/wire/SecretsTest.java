package org.ofi4j.stress.wire;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Access;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.Region;
import org.ofi4j.stress.Child;
import org.ofi4j.stress.Needs;

/** Keys and Q keys tell nothing about each other, and only in the simulation does the seed decide them. */
class SecretsTest {
    private static final int SAMPLES = 64;

    /** The keys of regions, and then the Q keys of endpoints, of a new domain. */
    private static List<int[]> draw(Domain domain) {
        try (domain) {
            CompletionQueue queue = domain.completionQueue();
            IntSupplier key = () -> {
                try (Region region = domain.allocate(8, Access.REMOTE_WRITE)) {
                    return intAt(region.export().toBytes(), 4);
                }
            };
            IntSupplier qkey = () -> {
                try (Endpoint endpoint = domain.endpoint(queue)) {
                    byte[] address = endpoint.address().toBytes();
                    return intAt(address, address.length - 12);
                }
            };
            return List.of(
                    IntStream.generate(key).limit(SAMPLES).toArray(),
                    IntStream.generate(qkey).limit(SAMPLES).toArray());
        }
    }

    private static int intAt(byte[] bytes, int at) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getInt(at);
    }

    /** Prints a domain's secrets, once it has checked that each of 31 bits of the step between two of them varies. */
    public static void main(String[] arguments) {
        for (int[] secrets : draw(Needs.openInChild(arguments[0]))) {
            int ones = 0;
            int zeros = 0;
            for (int i = 1; i < SAMPLES; i++) {
                ones |= secrets[i] - secrets[i - 1];
                zeros |= ~(secrets[i] - secrets[i - 1]);
            }
            assertThat(ones & zeros & Integer.MAX_VALUE).isEqualTo(Integer.MAX_VALUE);
            System.out.println("drew " + Arrays.toString(secrets));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"java:efa-direct,seed=1", "soft:efa-direct,seed=1"})
    void twoRunsWithOneSeedHaveDifferentSecrets(String target) {
        List<String> drawn = new ArrayList<>();
        for (int run = 0; run < 2; run++) {
            String output = Child.run(Duration.ofMinutes(2), SecretsTest.class, target);
            output.lines().filter(line -> line.startsWith("drew ")).forEach(drawn::add);
        }
        assertThat(drawn).hasSize(4).doesNotHaveDuplicates();
    }

    @Test
    void aSimulationsSeedDecidesItsSecrets() {
        List<int[]> first = draw(Domain.open("sim:efa,seed=77"));
        assertThat(draw(Domain.open("sim:efa,seed=77"))).containsExactlyElementsOf(first);
        assertThat(draw(Domain.open("sim:efa,seed=78"))).doesNotContainAnyElementsOf(first);
    }
}
