package org.ofi4j.conformance.rules;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.ofi4j.Guard;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.Event;
import org.ofi4j.conformance.fixture.Fixture;
import org.ofi4j.conformance.fixture.Inbox;
import org.ofi4j.conformance.fixture.Party;
import org.ofi4j.conformance.fixture.Port;
import org.ofi4j.conformance.fixture.StoppedByGuard;

/**
 * Transfers from A to B whose regions are closed while they are under way, as in libfabric's {@code mr_abort} test. All
 * regions of a side lie over one allocation. It fails as soon as a transmit gets a second entry, or none.
 */
final class AbortScenario {
    /** The data of the empty write that tells B to close. Transfers are numbered from 0. */
    private static final int SIGNAL = -1;

    /** The side whose regions close. */
    enum Side {
        INITIATOR,
        TARGET;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** How one round shares and closes its regions. */
    record Round(boolean shuffled, int perRegion) {
        static final List<Round> ALL =
                List.of(new Round(false, 1), new Round(true, 4), new Round(true, 1), new Round(false, 4));
    }

    /** A pair of endpoints. */
    record EndpointPair(Port a, Port b, Peer toB) {}

    final List<EndpointPair> pairs = new ArrayList<>();
    final Block local;
    final Block remote;
    /** The entries of each side, over all rounds. */
    final List<Event> transmits = new ArrayList<>();

    final List<Event> arrivals = new ArrayList<>();
    /** The regions of the current round. */
    final List<Block> regions = new ArrayList<>();

    /** Whether all writes are marked as high-PPS. */
    boolean highPps;

    /** The number of the transfer whose region stays open. */
    int survivor;

    private final Fixture fixture;
    private final TransferKind transfer;
    private final Side side;
    private final boolean onDevice;
    private final int window;
    private final Inbox atA;
    private final Inbox atB;
    private final Set<Long> outstanding = new HashSet<>();
    private final Random random = new Random(1);
    private int posted;
    private int postedInRound;
    private int roundStart;
    private long receives;

    AbortScenario(Fixture fixture, TransferKind transfer, int size, int endpoints, Side side) {
        this(fixture, transfer, size, endpoints, side, false);
    }

    /** With {@code onDevice}, the regions that close are device memory. */
    AbortScenario(Fixture fixture, TransferKind transfer, int size, int endpoints, Side side, boolean onDevice) {
        transfer.require(fixture, size);
        this.fixture = fixture;
        this.transfer = transfer;
        this.side = side;
        this.onDevice = onDevice;
        window = size <= 4 * RuleGroup.KIB ? 32 : size <= RuleGroup.LONG ? 16 : 8;
        local = onDevice && side == Side.INITIATOR
                ? fixture.a().blankOnDevice(size)
                : fixture.a().blank(size);
        remote = onDevice && side == Side.TARGET
                ? fixture.b().blankOnDevice(size)
                : fixture.b().blank(size);
        (transfer == TransferKind.READ ? remote : local).fill();
        atA = fixture.a().inbox();
        atB = fixture.b().inbox();
        for (int i = 0; i < endpoints; i++) {
            Port a = atA.port(Port.options().transmitDepth(window / endpoints));
            Port b = atB.port(Port.options());
            pairs.add(new EndpointPair(a, b, a.meet(b)));
        }
        for (int i = 0; !transfer.isRma() && i < 2 * window; i++) {
            pairs.get(i % endpoints).b.post(transfer.receive(remote).context(receives++));
        }
    }

    /** The guard that keeps this run's closes from aborting anything, if there is one. */
    Optional<Guard> guard() {
        if (side == Side.TARGET) {
            return Stream.of(Guard.DEFER_KEY_CLOSE, Guard.HOLD_EXPORTED_MEMORY)
                    .filter(fixture.b()::has)
                    .findFirst();
        }
        // A peer that cannot abort cannot be told of an abort either, so what it has a part in is finished.
        boolean deferred = fixture.a().has(Guard.DEFER_LOCAL_CLOSE)
                || (fixture.b().has(Guard.DEFER_LOCAL_CLOSE) && !transfer.isDeviceRma(fixture));
        return deferred ? Optional.of(Guard.DEFER_LOCAL_CLOSE) : Optional.empty();
    }

    /** Runs every round, with a check after each. Under a guard it runs one, and the case is spared. */
    void rounds(Runnable check) {
        rounds(this::begin, check);
    }

    /** The same, with another way to get transfers under way. */
    void rounds(Consumer<Round> begin, Runnable check) {
        for (Round round : Round.ALL) {
            begin.accept(round);
            closeRegions(round);
            finish();
            check.run();
            assertMix();
        }
        long failed = transmits.stream().filter(event -> !event.ok()).count();
        fixture.report("mix", (transmits.size() - failed) + " succeeded, " + failed + " aborted");
    }

    /** Runs every round, and changes the bytes of the closed regions as soon as those are released. */
    void assertReleasedBytesAreNeverTouched() {
        boolean reads = transfer == TransferKind.READ;
        Block original = fixture.a().blank(local.size()).put((reads ? remote : local).content());
        AbortScenario run = this;
        for (Round round : Round.ALL) {
            run = round.equals(Round.ALL.get(0)) ? run : run.forAnotherRound();
            Block closing = side == Side.INITIATOR ? run.local : run.remote;
            Block sink = reads ? run.local : run.remote;
            run.local.put(original.content());
            run.remote.put(original.content());
            run.begin(round);
            run.closeRegions(round);
            run.awaitRelease();
            closing.clear(); // A late write would undo this, and a late read would carry it to the sink.
            run.awaitLateTransfers(round);
            if (closing.equals(sink)) {
                sink.assertBlank();
            } else {
                sink.assertHolds(original);
            }
        }
    }

    /** Gets a first success, holds the devices, and posts until every endpoint refuses. */
    void begin(Round round) {
        warmUp(round);
        fixture.hold();
        fill(round);
    }

    /** Clears the destination, holds the devices, and posts on closing regions and once on another. */
    void beginBesideSurvivor(Round round) {
        (transfer == TransferKind.READ ? local : remote).clear();
        newRound();
        fixture.hold();
        post(pairs.get(0), round);
        survivor = post(pairs.get(pairs.size() - 1), local.alias());
        fill(round);
    }

    /** Holds B's device, and posts long messages until B has matched each to a receive. */
    void beginMatched(Round round) {
        newRound();
        fixture.b().hold();
        for (int i = 0; i < window / 2; i++) {
            post(pairs.get(i % pairs.size()), round);
        }
        for (EndpointPair pair : pairs) {
            int marker = post(pair, local.slice(0, 8));
            until("a short message behind the long ones, which match before it", () -> arrived(marker));
        }
    }

    private void newRound() {
        if (transfer.isRma()) {
            pairs.forEach(pair -> pair.b.expectWritesWithData());
        }
        regions.clear();
        postedInRound = 0;
        roundStart = transmits.size();
    }

    /** Posts a first wave, and polls to its first success. */
    void warmUp(Round round) {
        newRound();
        for (int i = 0; i < window / 4; i++) {
            post(pairs.get(posted % pairs.size()), round);
        }
        until("the first transmit to end", () -> transmits.size() > roundStart);
        transmits.get(roundStart).assertOk();
    }

    /** Posts until every endpoint refuses. */
    void fill(Round round) {
        for (boolean accepted = true; accepted; ) {
            accepted = false;
            for (EndpointPair pair : pairs) {
                accepted |= tryPost(pair, round);
            }
        }
    }

    /** Like {@link #begin}, but before the hold it tells B to close, by an empty write with data. */
    void beginAfterSignal(Round round) {
        warmUp(round);
        EndpointPair pair = pairs.get(0);
        int heard = arrivals.size();
        pair.a.post(new Operation()
                .write(pair.toB, null, 0, 0, remote.export(), 0)
                .data(SIGNAL)
                .silent());
        until(
                "the empty write with data to arrive",
                () -> arrivals.stream().skip(heard).anyMatch(event -> event.data() == SIGNAL));
        fixture.hold();
        fill(round);
    }

    void closeRegions(Round round) {
        List<Block> order = new ArrayList<>(regions);
        Collections.reverse(order);
        if (round.shuffled) {
            Collections.shuffle(order, random);
        }
        order.forEach(Block::close);
    }

    /** Releases the devices, and waits for an entry for each transmit. */
    void finish() {
        fixture.release();
        fixture.until(() -> "an entry for the transmits " + outstanding, () -> collect() && outstanding.isEmpty());
    }

    /** Releases the devices, and gives all transfers the time to do what they still will. */
    private void awaitLateTransfers(Round round) {
        boolean targetIsGone = !pairs.get(0).b.endpoint().isOpen();
        fixture.release();
        // An entry shows the end of a transfer's work only where a close aborts it; a silence is slow but general.
        if (targetIsGone || round.equals(Round.ALL.get(0)) || !fixture.canHold()) {
            settle();
        } else {
            finish();
        }
    }

    /** This scenario, once its transmits have ended. It is a new one where a close may have left some unended. */
    private AbortScenario forAnotherRound() {
        if (pairs.get(0).b.endpoint().isOpen() && fixture.canHold()) {
            finish();
            return this;
        }
        close();
        return new AbortScenario(fixture, transfer, (int) local.size(), pairs.size(), side, onDevice);
    }

    void closeEndpoints() {
        pairs.forEach(pair -> pair.a.close());
        pairs.forEach(pair -> pair.b.close());
    }

    /** Closes all that it made, so that another run can follow in the same test. */
    void close() {
        closeEndpoints();
        local.close();
        remote.close();
        atA.close();
        atB.close();
    }

    /** Waits until the round's regions are released. The devices stay held if they are released already. */
    void awaitRelease() {
        BooleanSupplier released =
                () -> regions.stream().allMatch(block -> block.region().isReleased());
        if (side == Side.TARGET && guard().isPresent()) {
            pairs.forEach(pair -> pair.b.close());
        }
        if (!released.getAsBoolean()) {
            fixture.release();
            until("the closed regions to be released", released);
        }
    }

    /** Fails unless a round that could be held had an abort; or ends the case as spared. */
    private void assertMix() {
        awaitRelease();
        List<Event> round = transmits.subList(roundStart, transmits.size());
        stopIfGuarded();
        if (fixture.canHold()) {
            assertThat(round)
                    .as("the transmits of a round whose regions closed while the devices were held")
                    .anyMatch(Event::ok)
                    .anyMatch(event -> !event.ok());
        }
    }

    /** Under a guard, checks that a deferred close failed no transmit, and ends the case as spared. */
    void stopIfGuarded() {
        Party closer = side == Side.INITIATOR ? fixture.a() : fixture.b();
        if (closer.has(side == Side.INITIATOR ? Guard.DEFER_LOCAL_CLOSE : Guard.DEFER_KEY_CLOSE)) {
            transmits.forEach(Event::assertOk);
        }
        guard().ifPresent(guard -> {
            throw new StoppedByGuard(guard);
        });
    }

    /** Fails if any transmit so far ended otherwise than in a success or in one of these errors. */
    void assertOutcomes(String... errors) {
        Stream<Event> failures = transmits.stream().filter(event -> !event.ok());
        assertThat(failures.map(Event::outcome).distinct())
                .as("the errors of the transmits")
                .isSubsetOf(errors);
    }

    /** Posts a transfer on a block of the caller's, and returns its number. */
    int post(EndpointPair pair, Block from) {
        fixture.until("room for a post", () -> collect() && tryPost(pair, from, remote));
        return posted - 1;
    }

    /** The entry of a transmit that has ended. */
    Event transmit(int number) {
        return transmits.stream()
                .filter(event -> event.context() == number)
                .findFirst()
                .orElseThrow();
    }

    /** B's entries for the successful arrival of a transfer. */
    List<Event> arrivalsOf(long number) {
        return arrivals.stream()
                .filter(event -> event.ok() && event.hasData() && event.data() == number)
                .toList();
    }

    boolean arrived(long number) {
        return !arrivalsOf(number).isEmpty();
    }

    /** Polls, and files the entries, until a condition holds. */
    void until(String expected, BooleanSupplier condition) {
        fixture.until(expected, () -> collect() && condition.getAsBoolean());
    }

    /** Settles, and files the entries. */
    void settle() {
        fixture.settle();
        collect();
    }

    private void post(EndpointPair pair, Round round) {
        until("room for a post", () -> tryPost(pair, round));
    }

    private boolean tryPost(EndpointPair pair, Round round) {
        int index = postedInRound / round.perRegion;
        if (index == regions.size()) {
            regions.add((side == Side.INITIATOR ? local : remote).alias());
        }
        Block own = regions.get(index);
        boolean accepted = side == Side.INITIATOR ? tryPost(pair, own, remote) : tryPost(pair, local, own);
        postedInRound += accepted ? 1 : 0;
        return accepted;
    }

    private boolean tryPost(EndpointPair pair, Block from, Block to) {
        Operation operation = transfer.start(pair.toB, from, to, posted);
        if (side == Side.TARGET && transfer != TransferKind.READ && !transfer.isDeviceRma(fixture)) {
            operation.deliveryComplete(); // An emulated write otherwise succeeds before the target checks its key.
        }
        if (!pair.a.endpoint().tryPost(highPps ? operation.highPps() : operation)) {
            return false;
        }
        outstanding.add((long) posted++);
        return true;
    }

    /** Files the new entries and replaces used receives. It returns true, to stand in a condition. */
    private boolean collect() {
        for (Event event : atA.drain()) {
            assertThat(outstanding.remove(event.context()))
                    .as("whether %s ends an outstanding transmit", event)
                    .isTrue();
            transmits.add(event);
        }
        for (Event event : atB.drain()) {
            arrivals.add(event);
            for (EndpointPair pair : pairs) {
                if (event.kind() == OperationKind.RECEIVE && pair.b.endpoint().equals(event.endpoint())) {
                    pair.b.post(transfer.receive(remote).context(receives++));
                }
            }
        }
        return true;
    }
}
