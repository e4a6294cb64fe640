package org.ofi4j.stress.cases;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.ofi4j.Limit;
import org.ofi4j.Peer;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.Event;
import org.ofi4j.conformance.fixture.Fixture;
import org.ofi4j.conformance.fixture.Port;

/** What the groups of cases share: the rules' fixture, and one pair of ports. {@link CaseRunner} runs them. */
@SuppressWarnings("NullAway.Init") // The pair is set by connect(), after a case has chosen its options.
abstract class Cases {
    static final int KIB = 1 << 10;
    static final int MIB = 1 << 20;

    @RegisterExtension
    final Fixture fixture = new Fixture();

    Port a;
    Port b;
    Peer toB;

    final void connect() {
        connect(fixture.a().port(), fixture.b().port());
    }

    final void connect(Port atA, Port atB) {
        a = atA;
        b = atB;
        toB = a.meet(b);
    }

    /** 1 MiB, or the largest message if that is less. */
    final int longMessage() {
        return (int) Math.min(MIB, fixture.a().capabilities().limit(Limit.MESSAGE_SIZE));
    }

    static void assertDelivers(Port from, Port to) {
        Block message = from.filled(64);
        Block sink = to.blank(64);
        to.post(sink.receive().context(-1));
        from.run(message.sendTo(from.peer(to))).assertOk();
        to.expect(-1);
        sink.assertHolds(message);
    }

    static void assertEachOnce(List<Event> events, int count) {
        assertThat(events)
                .extracting(Event::context)
                .containsExactlyInAnyOrderElementsOf(
                        LongStream.range(0, count).boxed().toList());
    }
}
