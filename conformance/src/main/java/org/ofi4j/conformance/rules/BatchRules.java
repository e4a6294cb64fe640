package org.ofi4j.conformance.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Domain;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.Statistic;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.GroupSide;
import org.ofi4j.group.Batch;
import org.ofi4j.group.GroupOptions;
import org.ofi4j.group.GroupPeer;
import org.ofi4j.group.GroupRegion;
import org.ofi4j.group.Notice;
import org.ofi4j.group.RemoteGroupRegion;
import org.ofi4j.group.Transfer;

/** BATCH: transfers over a group of adapters. */
@SuppressWarnings("NullAway.Init") // The sides are set by meet().
final class BatchRules extends RuleGroup {
    private static final int PAGE = 4 * KIB;
    private static final int PAGES = 96;
    private static final int SIZE = PAGE * PAGES;
    /** No adapter is given up during a case. */
    private static final GroupOptions PATIENT =
            new GroupOptions().timeout(Duration.ofMinutes(5)).adapterTimeout(Duration.ofMinutes(1));

    private static final Duration ADAPTER_TIMEOUT = Duration.ofMillis(100);
    private static final GroupOptions QUICK_TO_FAIL_OVER = new GroupOptions().adapterTimeout(ADAPTER_TIMEOUT);

    private GroupSide initiator;
    private GroupSide target;
    private GroupPeer peer;

    /** Which way the bytes go. */
    enum Verb {
        WRITE,
        READ
    }

    /** How an adapter fails. One that is held returns afterwards, with the work that it still has. */
    enum Failure {
        HELD,
        KILLED
    }

    @ParameterizedTest(name = "{0} to {1} adapters")
    @CsvSource({"3, 2", "1, 2"})
    void batch1_pagesAndRangesArrive(int atA, int atB) {
        meet(atA, atB, PATIENT);
        int[] from = shuffled(1);
        int[] to = shuffled(2);
        Block source = fixture.a().filled(SIZE);
        Block written = fixture.b().blank(SIZE + PAGE);
        Block fetched = fixture.a().blank(SIZE);
        RemoteGroupRegion remote = target.export(written);
        await(submit(new Batch().writePages(initiator.register(source), from, remote, to, PAGE)));
        repeat(PAGES, i -> written.part(to[i], PAGE).assertHolds(source.part(from[i], PAGE)));
        written.part(PAGES, PAGE).assertBlank();

        Block wide = fixture.a().filled(MIB + 9);
        Block wideCopy = fixture.b().blank(MIB + 9);
        await(submit(new Batch()
                .readPages(initiator.register(fetched), from, remote, to, PAGE)
                .write(initiator.register(wide), 5, MIB + 1, target.export(wideCopy), 7)));
        fetched.assertHolds(source);
        wideCopy.slice(7, MIB + 1).assertHolds(wide.slice(5, MIB + 1));
        wideCopy.slice(0, 7).assertBlank();
        wideCopy.slice(MIB + 8, 1).assertBlank();
    }

    @Test
    void batch2_aNoticeComesOnceAndAfterAllBytes() {
        meetWithControl(PATIENT);
        initiator.control(1).hold();
        List<Move> moves = List.of(new Move(Verb.WRITE, false), new Move(Verb.WRITE, false));
        List<CompletableFuture<Long>> noticed = List.of(checkedNotice(moves), checkedNotice(moves));
        List<Transfer> transfers = List.of(
                submit(moves.get(0).batch.notice(0)), submit(moves.get(1).batch.notice(1)));
        fixture.settle();
        initiator.control(1).release();
        assertThat(noticed).map(this::await).as("the notices").containsExactlyInAnyOrder(0L, 1L);
        transfers.forEach(this::await);
        await(submit(new Move(Verb.WRITE, false).batch));
        assertNoNotice();
    }

    /** The value of the next notice, whose move is checked at the moment when it comes. */
    private CompletableFuture<Long> checkedNotice(List<Move> moves) {
        return target.nextNotice().thenApply(notice -> {
            assertThat(notice.from()).as("the notice's sender").isSameAs(target.peer(initiator));
            moves.get((int) notice.value()).assertLanded();
            return notice.value();
        });
    }

    @ParameterizedTest(name = "{0}, device memory: {1}")
    @CsvSource({"WRITE, true", "READ, false"})
    void batch3_nothingMovesAfterAnAbort(Verb verb, boolean onDevice) {
        if (onDevice) {
            fixture.require(Feature.DEVICE_READ, Feature.DEVICE_WRITE);
            requireScope(THROUGH_THE_DEVICE);
        }
        meetWithControl(PATIENT);
        Move move = new Move(verb, onDevice);
        Transfer transfer = submitWithOneHeld(move.batch.notice(1));
        CompletableFuture<Void> reused = transfer.abort().thenRun(move::reuse);
        fixture.settle();
        initiator.control(1).release();
        await(reused);
        fixture.settle();
        move.destination.assertBlank();
        assertFails(ErrorCode.ECANCELED, transfer.whenDone());
        assertNoNotice();
        await(submit(move.batch));
        move.assertLanded();
    }

    @Test
    void batch3_anAbortDoesNotWaitForAnAdapterThatHasFailed() {
        meetWithControl(QUICK_TO_FAIL_OVER);
        Move move = new Move(Verb.WRITE, false);
        await(submitWithOneHeld(move.batch).abort().thenRun(move::reuse));
        initiator.control(1).release();
        fixture.settle();
        move.destination.assertBlank();
    }

    @ParameterizedTest(name = "{0}, {1} at the target: {2}")
    @CsvSource({"WRITE, HELD, false", "READ, KILLED, false", "WRITE, KILLED, true"})
    void batch4_theOthersTakeAFailedAdaptersShare(Verb verb, Failure failure, boolean atTarget) {
        meetWithControl(QUICK_TO_FAIL_OVER);
        Move move = new Move(verb, false);
        CompletableFuture<Long> noticed = checkedNotice(List.of(move));
        CompletableFuture<Void> reused = noticed.thenRun(move::reuse);
        Transfer transfer = submitWithOneHeld(move.batch.notice(0));
        if (failure == Failure.HELD) {
            await(reused);
        } else {
            (atTarget ? target : initiator).control(1).kill();
        }
        initiator.control(1).release();
        await(reused);
        await(transfer);
        assertNoNotice();
        move.destination.assertBlank();
    }

    @ParameterizedTest(name = "silent: {0}")
    @ValueSource(booleans = {false, true})
    void batch5_aDeadPeerFailsTheBatchInTime(boolean silent) {
        assumeTrue(!silent || fixture.canHold(), "the case has to silence a device");
        meet(1, 1, new GroupOptions().timeout(Duration.ofMillis(250)));
        // A timeout that is so short may pass before two new groups have met.
        Move move = new Move(Verb.WRITE, false);
        fixture.until("a first batch to succeed", () -> succeeds(submit(move.batch)));
        if (silent) {
            assumeTrue(target.control(0).trySilence(), "the device cannot fall silent");
        } else {
            target.group().close();
        }
        Transfer transfer = submit(move.batch);
        assertFails(ErrorCode.ETIMEDOUT, transfer.whenDone());
        fixture.until("its abort to end", transfer.abort()::isDone);
    }

    private boolean succeeds(Transfer transfer) {
        return await(transfer.whenDone().handle((done, failure) -> failure == null));
    }

    @Test
    void batch6_badInputIsRefusedBeforeAnyByteMoves() {
        meet(1, 1, PATIENT);
        Move move = new Move(Verb.WRITE, false);
        GroupRegion local = initiator.register(move.source);
        RemoteGroupRegion remote = target.export(move.destination);
        int[] inside = {0, 1};
        int[] beyond = {0, PAGES};
        Batch batch = new Batch();
        for (Runnable outside : List.<Runnable>of(
                () -> batch.write(local, 1, SIZE, remote, 0),
                () -> batch.read(local, 0, 1, remote, -1),
                () -> batch.writePages(local, beyond, remote, inside, PAGE),
                () -> batch.writePages(local, inside, remote, beyond, PAGE))) {
            assertThatThrownBy(outside::run).isInstanceOf(IndexOutOfBoundsException.class);
        }
        await(submit(batch));

        batch.write(local, 0, SIZE, remote, 0).write(local, 0, 1, ofAnotherFabric(remote), 0);
        assertRefused(ErrorCode.EINVAL, () -> submit(batch));
        batch.clear().write(local, 0, SIZE, remote, 0).write(local, 0, 1, local.export(), 0);
        assertThatThrownBy(() -> submit(batch), "a descriptor of another group")
                .isInstanceOf(IllegalArgumentException.class);
        fixture.settle();
        move.destination.assertBlank();
    }

    private RemoteGroupRegion ofAnotherFabric(RemoteGroupRegion descriptor) {
        byte[] bytes = descriptor.toBytes();
        String fabric = fixture.b().capabilities().fabric();
        bytes[new String(bytes, StandardCharsets.ISO_8859_1).indexOf(fabric, 13)] = 'x';
        return RemoteGroupRegion.fromBytes(bytes);
    }

    @Test
    void batch7_theTargetStopsABatchByClosingItsRegion() {
        assumeTrue(fixture.b().capabilities().closeAbortsRemoteAccess(), "a close does not stop peers on this target");
        meetWithControl(PATIENT);
        Move kept = new Move(Verb.WRITE, false);
        Move stopped = new Move(Verb.WRITE, false);
        Transfer failing = submitWithOneHeld(stopped.batch.notice(1));
        Transfer other = submit(kept.batch);
        stopped.remote.close();
        await(stopped.remote.whenReleased());
        stopped.destination.clear();
        initiator.control(1).release();
        assertFails(ErrorCode.EINVAL, failing.whenDone());
        await(other);
        kept.assertLanded();
        assertNoNotice();
        stopped.destination.assertBlank();
    }

    /** A batch that moves a whole block, page by page. */
    private final class Move {
        final Block source;
        final Block destination;
        final GroupRegion remote;
        final Batch batch = new Batch();

        Move(Verb verb, boolean onDevice) {
            Block near =
                    onDevice ? fixture.a().blankOnDevice(SIZE) : fixture.a().blank(SIZE);
            Block far = onDevice ? fixture.b().blankOnDevice(SIZE) : fixture.b().blank(SIZE);
            source = (verb == Verb.WRITE ? near : far).fill();
            destination = verb == Verb.WRITE ? far : near;
            remote = target.register(far);
            int[] pages = shuffled(3);
            if (verb == Verb.WRITE) {
                batch.writePages(initiator.register(near), pages, remote.export(), pages, PAGE);
            } else {
                batch.readPages(initiator.register(near), pages, remote.export(), pages, PAGE);
            }
        }

        void assertLanded() {
            destination.assertHolds(source);
        }

        /** Any byte that moves after this shows in the destination. */
        void reuse() {
            destination.clear();
            source.fill();
        }
    }

    private void meet(int atA, int atB, GroupOptions options) {
        fixture.require(Feature.RMA);
        initiator = fixture.a().group(atA, options);
        target = fixture.b().group(atB, options);
        target.peer(initiator);
        peer = initiator.peer(target);
    }

    /** Meets with two adapters each, and goes on until each of the initiator's adapters has carried pages. */
    private void meetWithControl(GroupOptions options) {
        assumeTrue(fixture.canHold(), "the case has to hold a device");
        meet(2, 2, options);
        Move move = new Move(Verb.WRITE, false);
        fixture.until("each adapter to get a share of a batch", () -> {
            List<Long> before = posts();
            long startNanos = fixture.nanoTime();
            await(submit(move.batch));
            // On a busy machine an adapter may have been given up meanwhile, and would then get no share of the next.
            boolean prompt = fixture.nanoTime() - startNanos < ADAPTER_TIMEOUT.toNanos();
            List<Long> after = posts();
            return prompt && IntStream.range(0, 2).allMatch(i -> after.get(i) - before.get(i) >= PAGES / 8);
        });
    }

    private List<Long> posts() {
        List<Domain> domains = initiator.group().domains();
        return domains.stream().map(domain -> domain.statistic(Statistic.POSTS)).toList();
    }

    /** Holds the initiator's adapter 1, and returns once that has pages of the batch. */
    private Transfer submitWithOneHeld(Batch batch) {
        initiator.control(1).hold();
        long before = posts().get(1);
        Transfer transfer = submit(batch);
        fixture.until("the held adapter to get its share", () -> posts().get(1) > before);
        return transfer;
    }

    private Transfer submit(Batch batch) {
        return initiator.group().submit(peer, batch);
    }

    private void await(Transfer transfer) {
        await(transfer.whenDone());
    }

    private <T> T await(CompletableFuture<T> future) {
        fixture.until("a group's future to complete", future::isDone);
        try {
            return future.join();
        } catch (CompletionException e) {
            throw new AssertionError("expected success, but saw " + e.getCause(), e);
        }
    }

    private void assertFails(ErrorCode code, CompletableFuture<Void> future) {
        Object outcome = await(future.handle((done, failure) -> failure == null ? "success" : failure));
        assertThat(outcome)
                .as("the end of a batch that must fail with %s", code)
                .isInstanceOfSatisfying(FabricException.class, failure -> assertCode(code, failure));
    }

    private void assertNoNotice() {
        CompletableFuture<Notice> further = target.nextNotice();
        fixture.settle();
        assertThat(further.cancel(false)).as("that no further notice has come").isTrue();
    }

    private static int[] shuffled(long seed) {
        List<Integer> pages = new ArrayList<>(IntStream.range(0, PAGES).boxed().toList());
        Collections.shuffle(pages, new Random(seed));
        return pages.stream().mapToInt(Integer::intValue).toArray();
    }
}
