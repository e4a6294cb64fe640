package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.assertj.core.groups.Tuple;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.ErrorCode;

class CancelTest {
    private record Receive(long context, long tag) {}

    /** Each receive has a tag of its own, which shows in its entry. The list is the model. */
    @ParameterizedTest(name = "among {0} contexts")
    @ValueSource(ints = {1, 7, 1000})
    void aCancelEndsTheOldestReceiveWithItsContextWhileOthersComeAndGo(int contexts) {
        Bench bench = new Bench("java:efa", contexts).connected();
        Random random = new Random(contexts);
        List<Receive> posted = new ArrayList<>();
        List<Tuple> expected = new ArrayList<>();
        for (long step = 0; step < 1500; step++) {
            long context = (long) random.nextInt(contexts) << 40;
            int choice = step < 50 ? 0 : random.nextInt(5);
            if (choice < 3) {
                assertThat(bench.b.endpoint.tryReceiveTagged(step, 0, null, 0, 0, context))
                        .isTrue();
                posted.add(new Receive(context, step));
            } else if (choice == 3) {
                bench.b.endpoint.cancelReceive(context);
                posted.stream()
                        .filter(each -> each.context == context)
                        .findFirst()
                        .ifPresent(oldest -> {
                            posted.remove(oldest);
                            expected.add(tuple(context, oldest.tag, ErrorCode.ECANCELED));
                        });
            } else {
                Receive matched = posted.remove(random.nextInt(posted.size()));
                bench.until(() -> bench.a.endpoint.trySendTagged(bench.a.peer, matched.tag, null, 0, 0, 0));
                expected.add(tuple(matched.context, matched.tag, ErrorCode.SUCCESS));
            }
            bench.untilSeen(0, expected.size());
        }
        bench.settle();

        assertThat(bench.b.seen)
                .extracting(Side.Seen::context, Side.Seen::tag, Side.Seen::error)
                .isEqualTo(expected);
    }
}
