package org.ofi4j.conformance.rules;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.ofi4j.AtomicOperation;
import org.ofi4j.AtomicType;
import org.ofi4j.ErrorCode;
import org.ofi4j.Feature;
import org.ofi4j.Operation;
import org.ofi4j.Peer;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.Port;

/** ATOM: atomics. */
final class AtomRules extends RuleGroup {
    private static final AtomicType INT64 = AtomicType.INT64;

    private final Random random = new Random(1);

    @BeforeEach
    void connectWithAtomics() {
        fixture.options().unsafeAtomics(true);
        connectWith(Feature.ATOMICS);
    }

    private static Operation atomic(Peer on, AtomicOperation verb, AtomicType type, Block operands, Block target) {
        int count = (int) (operands.size() / type.size());
        return new Operation()
                .atomic(on, verb, type, operands.region(), operands.offset(), count, target.export(), target.offset());
    }

    private int limit(AtomicOperation verb, AtomicType type) {
        return Math.min(
                fixture.a().domain().atomicLimit(verb, type),
                fixture.b().domain().atomicLimit(verb, type));
    }

    /** Runs one atomic on random elements, and compares the target and what was fetched with the model. */
    private void assertComputes(AtomicOperation verb, AtomicType type, int count, boolean fetch) {
        long[] old = random.longs(count, -3, 4).toArray();
        long[] operands = random.longs(count, -3, 4).toArray();
        long[] comparands = random.longs(count, -3, 4).toArray();
        Block target = AtomicModel.block(b, type, old);
        Block fetched = a.filled(target.size());
        Operation operation = atomic(toB, verb, type, AtomicModel.block(a, type, operands), target);
        if (verb.compares()) {
            operation.compareWith(AtomicModel.block(a, type, comparands).region(), 0);
        }
        a.run(fetch ? operation.fetchInto(fetched.region(), 0) : operation.deliveryComplete())
                .assertOk();
        long[] expected = new long[count];
        Arrays.setAll(expected, i -> AtomicModel.apply(verb, type, old[i], operands[i], comparands[i]));
        assertThat(AtomicModel.values(target, type))
                .as("%d elements after %s", count, verb)
                .isEqualTo(expected);
        if (fetch) {
            assertThat(AtomicModel.values(fetched, type))
                    .as("what %s fetched", verb)
                    .isEqualTo(old);
        }
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource
    void atom1_everyOperationGivesItsResult(AtomicType type) {
        assertThat(limit(AtomicOperation.SUM, type)).as("the limit of SUM").isPositive();
        for (AtomicOperation verb : AtomicOperation.values()) {
            int limit = Math.min(limit(verb, type), 64 * KIB);
            if (limit > 0) {
                boolean mustFetch = verb.compares() || verb == AtomicOperation.READ;
                assertComputes(verb, type, 1, mustFetch);
                assertComputes(verb, type, limit, mustFetch);
            }
        }
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource
    void atom2_aFetchGivesTheOldValues(AtomicType type) {
        for (AtomicOperation verb : AtomicOperation.values()) {
            if (limit(verb, type) > 0) {
                assertComputes(verb, type, Math.min(limit(verb, type), 100), true);
            }
        }
    }

    @Test
    void atom3_concurrentSumsLoseNothing() {
        Block total = b.blank(8);
        List<Port> adders = List.of(a, fixture.a().port(), fixture.another().port());
        List<Port> targets = List.of(b, b, fixture.b().port());
        List<Operation> sums = new ArrayList<>();
        for (int i = 0; i < adders.size(); i++) {
            Port adder = adders.get(i);
            Block one = AtomicModel.block(adder, INT64, 1);
            Operation sum = atomic(adder.meet(targets.get(i)), AtomicOperation.SUM, INT64, one, total);
            sums.add(sum.deliveryComplete());
        }
        for (int round = 0; round < 100; round++) {
            IntStream.range(0, adders.size()).forEach(i -> adders.get(i).post(sums.get(i)));
        }
        adders.forEach(adder -> adder.expectNext(100));
        assertThat(AtomicModel.values(total, INT64)).as("the sum").containsExactly(300);
    }

    @Test
    void atom4_compareTakesHalfTheElements() {
        requireScope(EFA);
        for (AtomicType type : AtomicType.values()) {
            int limit = fixture.a().domain().atomicLimit(AtomicOperation.SUM, type);
            assertThat(fixture.a().domain().atomicLimit(AtomicOperation.SWAP_IF_EQUAL, type))
                    .as("the limit of a compare on %s", type)
                    .isEqualTo(limit / 2);
            Block tooMany = a.blank((limit + 1L) * type.size());
            Operation sum = atomic(toB, AtomicOperation.SUM, type, tooMany, b.blank(tooMany.size()));
            assertRefused(ErrorCode.EMSGSIZE, () -> a.post(sum));
        }
    }

    @Test
    void atom5_atomicsTakeEffectInPostingOrder() {
        fixture.require(Feature.ORDERED_ATOMICS);
        int count = 100;
        Block target = b.blank(8);
        Block numbers =
                AtomicModel.block(a, INT64, LongStream.rangeClosed(1, count).toArray());
        Block fetched = a.filled(numbers.size());
        for (int i = 0; i < count; i++) {
            a.post(atomic(toB, AtomicOperation.WRITE, INT64, numbers.part(i, 8), target)
                    .fetchInto(fetched.region(), 8L * i));
        }
        a.expectNext(count);
        assertThat(AtomicModel.values(fetched, INT64))
                .as("what each write replaced")
                .isEqualTo(LongStream.range(0, count).toArray());
    }
}
