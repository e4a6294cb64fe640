package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.Operation;
import org.ofi4j.Region;

/** Sends that the device keeps without a work request. */
class ShortSendTest {
    @ParameterizedTest
    @ValueSource(strings = {"java:efa,link=shm", "java:efa,link=tcp", "java:efa-direct,link=shm"})
    void eachHeaderGoesWithEachLengthAroundTheLimits(String target) {
        Side a = Side.open(target);
        Side b = Side.open(target);
        Side.introduce(a, b);
        byte[] bytes = Side.pattern(4200, 1);
        Region source = a.region(bytes);
        Region inbox = b.region(bytes.length);
        int[] lengths = IntStream.of(0, 985, 1035, 3990)
                .flatMap(first -> IntStream.range(first, first + 45))
                .toArray();
        for (int length : lengths) {
            for (int shape = 0; shape < (target.contains("direct") ? 2 : 4); shape++) {
                Operation send = new Operation().send(a.peer, source, 0, length);
                Operation receive = new Operation().receive(inbox, 0, bytes.length);
                if (shape % 2 == 1) {
                    send.data(length);
                }
                if (shape >= 2) {
                    send.tag(-length);
                    receive.tag(-length);
                }
                inbox.put(0, new byte[bytes.length]);
                a.seen.clear();
                b.seen.clear();
                assertThat(b.endpoint.tryPost(receive) && a.endpoint.tryPost(send))
                        .isTrue();
                Side.until(a, b, () -> a.seen.size() + b.seen.size() == 2);

                assertThat(b.seen.get(0).length()).isEqualTo(length);
                assertThat(Side.content(inbox, length)).isEqualTo(Side.content(source, length));
                assertThat(inbox.get(length)).isZero();
            }
        }
        a.close();
        b.close();
    }

    /**
     * The link loses the frame, and the program closes the region and reuses its bytes before the device repeats it.
     */
    @ParameterizedTest
    @CsvSource({
        "java:efa, 20, SUCCESS",
        "java:efa-direct, 32, SUCCESS",
        "java:efa, 21, ECANCELED",
        "java:efa-direct, 33, EINVAL"
    })
    void aRepeatHasTheBytesOfThePostOrIsAborted(String target, int length, ErrorCode outcome) {
        String ordered = target + ",reorder=off";
        Bench bench = new Bench(ordered, ordered, 1, new EndpointOptions()).connected();
        byte[] bytes = Side.pattern(length, 2);
        Region whole = bench.a.region(bytes);
        Region source = bench.a.domain.register(whole, 0, length);
        Region inbox = bench.b.region(length);
        bench.b.endpoint.tryReceive(inbox, 0, length, 0);

        bench.a.endpoint.trySend(bench.a.peer, source, 0, length, 0);
        bench.linkA.cut();
        source.close();
        whole.put(0, Side.pattern(length, 3));
        bench.untilSeen(1, outcome == ErrorCode.SUCCESS ? 1 : 0);
        bench.settle();

        assertThat(bench.a.seen).extracting(Side.Seen::error).containsExactly(outcome);
        assertThat(Side.content(inbox, length)).isEqualTo(outcome == ErrorCode.SUCCESS ? bytes : new byte[length]);
        bench.closeWithoutLeaks();
    }
}
