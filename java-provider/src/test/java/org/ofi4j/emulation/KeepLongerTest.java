package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.ofi4j.ErrorCode.ETRUNC;
import static org.ofi4j.ErrorCode.SUCCESS;

import java.nio.ByteBuffer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ofi4j.emulation.link.memory.MemoryNetwork;
import org.ofi4j.spi.Request;

/** A message outlives a receive that is too short for it, if that receive asks for this. */
class KeepLongerTest {
    private final MemoryNetwork network = new MemoryNetwork();
    private final Bare a = new Bare(network, "java:efa,reorder=off");
    private final Bare b = new Bare(network, "java:efa,reorder=off");

    @ParameterizedTest
    @CsvSource({
        "100, true, 0", "100, false, 1", "30000, true, 1", "30000, false, 0",
        "300000, true, 0", "300000, false, 1", "2000000, true, 1", "2000000, false, 0"
    })
    void itFailsOneShortReceiveAndPassesTheOthersBy(int length, boolean sentFirst, int tagged) {
        int flags = Request.KEEP_LONGER | tagged * Request.TAGGED;
        Runnable send = () -> {
            a.send(b, tagged * Request.TAGGED, 1, length);
            a.send(b, tagged * Request.TAGGED, 2, 10);
            Bare.settle(network, a, b);
        };
        if (sentFirst) {
            send.run();
        }
        ByteBuffer tooShort = b.receive(flags, 1, 10);
        b.receive(flags, 2, 10);
        b.receive(flags, 3, 10);
        if (!sentFirst) {
            send.run();
        }
        ByteBuffer enough = b.receive(flags, 4, length);
        Bare.settle(network, a, b);

        assertThat(b.seen)
                .extracting(entry -> entry.token, entry -> entry.error, entry -> (int) entry.length)
                .containsExactly(tuple(1L, ETRUNC, length), tuple(2L, SUCCESS, 10), tuple(4L, SUCCESS, length));
        assertThat(tooShort).isEqualTo(ByteBuffer.allocate(10));
        assertThat(enough).isEqualTo(ByteBuffer.wrap(Side.pattern(length, 1)));
        assertThat(a.seen).extracting(entry -> entry.error).containsExactly(SUCCESS, SUCCESS);
    }

    @ParameterizedTest
    @CsvSource({"true, 100, SUCCESS", "false, 50, ETRUNC"})
    void itGoesOnToAReceiveThatIsPostedAlready(boolean keeps, int room, String outcome) {
        b.receive(Request.KEEP_LONGER, 1, 10);
        b.receive(Request.KEEP_LONGER, 2, 10);
        ByteBuffer next = b.receive(keeps ? Request.KEEP_LONGER : 0, 3, room);
        a.send(b, 0, 1, 100);
        Bare.settle(network, a, b);

        assertThat(b.seen)
                .extracting(entry -> entry.token, entry -> entry.error.name())
                .containsExactly(tuple(1L, "ETRUNC"), tuple(3L, outcome));
        assertThat(next).isEqualTo(ByteBuffer.wrap(Side.pattern(100, 1), 0, room));
    }
}
