package org.ofi4j.stress.transfers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Access;
import org.ofi4j.Domain;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Statistic;
import org.ofi4j.group.Batch;
import org.ofi4j.group.DomainGroup;
import org.ofi4j.group.GroupAddress;
import org.ofi4j.group.GroupOptions;
import org.ofi4j.group.GroupPeer;
import org.ofi4j.group.GroupRegion;
import org.ofi4j.group.Notice;
import org.ofi4j.group.RemoteGroupRegion;
import org.ofi4j.group.Transfer;
import org.ofi4j.sim.Fault;
import org.ofi4j.sim.Simulation;
import org.ofi4j.stress.Form;

/** A group's closes, limits and refusals, and the failures that no seed is sure to meet. */
@Timeout(120)
class GroupTest {
    private static final Duration FOREVER = Duration.ofSeconds(-1);
    private static final int POOL_BYTES = 4096;

    private final Simulation simulation = new Simulation(1);

    @AfterEach
    void closeSimulation() {
        simulation.close();
    }

    private DomainGroup open(String host, String target) {
        return DomainGroup.open(target, new GroupOptions(), each -> simulation.open(host, each));
    }

    private Pair pair(int adapters) {
        String target = "sim:efa-direct,devices=" + adapters;
        Pair pair = new Pair(open("a", target), open("b", target), POOL_BYTES);
        pair.run(pair.writeAll());
        // Meanwhile the adapters that the first batch did not need connect too.
        assertFails(ErrorCode.ETIMEDOUT, pair.target.nextNotice(Duration.ofMillis(1))::join);
        return pair;
    }

    private static Batch pages(Pair pair) {
        int[] all = IntStream.range(0, 64).toArray();
        return new Batch().writePages(pair.near, all, pair.remote, all, POOL_BYTES / 64);
    }

    private static FabricException assertFails(ErrorCode code, ThrowingCallable call) {
        Throwable thrown = catchThrowable(call);
        Throwable cause = thrown instanceof CompletionException ? thrown.getCause() : thrown;
        assertThat(cause)
                .isInstanceOfSatisfying(
                        FabricException.class, e -> assertThat(e.code()).isEqualTo(code));
        return (FabricException) cause;
    }

    @Test
    void theLastAdaptersOfBothSidesFindEachOther() {
        Pair pair = pair(8);
        for (int i = 0; i < 8; i++) {
            simulation.inject(i == 2 ? new Fault.Heal() : new Fault.AdapterDown("a", "sim_" + i));
            simulation.inject(i == 5 ? new Fault.Heal() : new Fault.AdapterDown("b", "sim_" + i));
        }
        pair.near.memory().put(0, (byte) 9);
        pair.run(pair.writeAll().notice(3));
        assertThat(pair.far.memory().get(0)).isEqualTo((byte) 9);
        assertThat(pair.target.nextNotice(Duration.ZERO).join().value()).isEqualTo(3);
    }

    @Test
    void anAdapterThatReturnsIsUsedAgain() throws InterruptedException {
        Pair pair = pair(2);
        simulation.inject(new Fault.AdapterDown("b", "sim_1"));
        pair.run(pages(pair));
        simulation.inject(new Fault.AdapterUp("b", "sim_1"));
        simulation.sleep(Duration.ofSeconds(3));
        pair.run(pages(pair));
        simulation.sleep(Duration.ofSeconds(1));
        Domain returned = pair.initiator.domains().get(1);
        long before = returned.statistic(Statistic.POSTS);
        pair.run(pages(pair));
        assertThat(returned.statistic(Statistic.POSTS) - before).isBetween(24L, 40L);
    }

    @Test
    void aSilentPeerFailsTheBatchAndItsAbortAtTheTimeoutAndHoldsUpNoOther() {
        Pair pair = pair(2);
        Pair other = new Pair(pair.initiator, open("c", "sim:efa-direct,devices=3"), POOL_BYTES);
        simulation.inject(new Fault.Kill("b"));
        long start = simulation.nanoTime();
        Transfer lost = pair.submit(pages(pair));
        other.run(pages(other));
        assertThat(Duration.ofNanos(simulation.nanoTime() - start)).isLessThan(Duration.ofMillis(5));
        assertFails(ErrorCode.ETIMEDOUT, lost.abort()::join);
        assertFails(ErrorCode.ETIMEDOUT, lost.whenDone()::join);
        assertThat(Duration.ofNanos(simulation.nanoTime() - start))
                .isBetween(Duration.ofSeconds(10), Duration.ofMillis(10_001));
    }

    @Test
    void aBatchThatTimedOutCannotOverwriteALaterOneEvenByANewHandle() throws InterruptedException {
        Pair pair = pair(2);
        pair.near.memory().put(0, filled(1));
        simulation.inject(new Fault.AdapterDown("a", "sim_0"));
        simulation.inject(new Fault.AdapterDown("a", "sim_1"));
        assertFails(ErrorCode.ETIMEDOUT, () -> pair.run(pages(pair)));
        pair.peer.close();
        simulation.sleep(Duration.ofSeconds(1));
        simulation.inject(new Fault.AdapterUp("a", "sim_0"));
        pair.near.memory().put(0, filled(2));
        pair.initiator
                .submit(pair.initiator.peer(pair.target.address()), pages(pair))
                .whenDone()
                .join();
        simulation.inject(new Fault.AdapterUp("a", "sim_1"));
        simulation.sleep(Duration.ofSeconds(1));
        assertThat(pair.far.memory().view(0, POOL_BYTES)).isEqualTo(ByteBuffer.wrap(filled(2)));
    }

    private static byte[] filled(int value) {
        byte[] bytes = new byte[POOL_BYTES];
        Arrays.fill(bytes, (byte) value);
        return bytes;
    }

    @Test
    void aTargetThatHasNotCalledPeerIsNamedAsTheCause() {
        DomainGroup initiator = open("a", "sim:efa");
        GroupPeer peer = initiator.peer(open("b", "sim:efa").address());
        Transfer transfer = initiator.submit(peer, new Batch().notice(1));
        assertThat(assertFails(ErrorCode.ETIMEDOUT, transfer.whenDone()::join)).hasMessageContaining("peer()");
    }

    @Test
    void noticesGoOnAfterEitherSideHasReopenedItsHandle() throws InterruptedException {
        Pair pair = pair(2);
        GroupPeer peer = pair.peer;
        for (long round = 0; round < 6; round++) {
            (round % 2 == 0 ? peer : pair.target.peer(pair.initiator.address())).close();
            simulation.sleep(Duration.ofMillis(1));
            GroupPeer sender = pair.target.peer(pair.initiator.address());
            peer = pair.initiator.peer(pair.target.address());
            pair.initiator.submit(peer, pages(pair).notice(round)).whenDone().join();
            assertThat(pair.target.nextNotice(Duration.ZERO).join()).isEqualTo(new Notice(sender, round));
        }
        assertFails(ErrorCode.ETIMEDOUT, pair.target.nextNotice(Duration.ofSeconds(1))::join);
    }

    @ParameterizedTest
    @ValueSource(strings = {"sim:efa", "sim:efa-direct"})
    void aTargetMayCloseAsSoonAsItHasItsNotice(String target) {
        Pair pair = new Pair(open("a", target), open("b", target), POOL_BYTES);
        simulation.inject(new Fault.FullQueue("b", 0.8));
        pair.target.nextNotice(FOREVER).thenRun(pair.target::close);
        assertThat(pair.submit(pair.writeAll().notice(1)).whenDone().join()).isNull();
    }

    @Test
    void aCloseEndsEveryFutureAndTheDomains() throws InterruptedException {
        Pair pair = pair(2);
        simulation.inject(new Fault.Partition(Set.of("b")));
        Batch batch = pages(pair);
        Transfer transfer = pair.submit(batch);
        CompletableFuture<Notice> notice = pair.initiator.nextNotice(FOREVER);
        simulation.sleep(Duration.ofMillis(1));
        assertThatIllegalStateException().isThrownBy(batch::clear).withMessageContaining("under way");
        pair.initiator.close();
        for (CompletableFuture<?> future : List.of(transfer.whenDone(), transfer.abort(), notice)) {
            assertFails(ErrorCode.ECANCELED, future::join);
        }
        assertThat(pair.near.isReleased()).isTrue();
        assertThatIllegalStateException().isThrownBy(() -> pair.submit(batch.clear()));
    }

    @Test
    void theLastGroupOfASimulationLeavesNoThreadWaiting() {
        List<String> trace = new ArrayList<>();
        simulation.trace(trace::add);
        pair(8).close();
        assertThat(trace.stream().filter(line -> line.endsWith("group ends"))).hasSize(2);
        int lines = trace.size();
        simulation.close();
        assertThat(trace.subList(lines, trace.size())).noneMatch(line -> line.endsWith(" ends"));
    }

    @Test
    void closingOneDomainClosesTheGroup() {
        Pair pair = pair(2);
        CompletableFuture<Notice> notice = pair.initiator.nextNotice(FOREVER);
        pair.initiator.domains().get(1).close();
        assertFails(ErrorCode.ECANCELED, notice::join);
    }

    @Test
    void closingALocalRegionOrThePeerOrCancellingStopsABatch() throws InterruptedException {
        Pair pair = pair(2);
        int[] many = new int[2000];
        GroupRegion part = pair.initiator.register(pair.near.memory(), 0, 8);
        Transfer onClosedRegion = pair.submit(
                new Batch().writePages(part, many, pair.remote, many, 8).notice(1));
        simulation.sleep(Duration.ofNanos(50_000));
        part.close();
        assertFails(ErrorCode.EINVAL, onClosedRegion.whenDone()::join);

        Batch batch =
                new Batch().writePages(pair.near, many, pair.remote, many, 8).notice(2);
        Transfer cancelled = pair.submit(batch);
        cancelled.whenDone().cancel(false);
        simulation.sleep(Duration.ofSeconds(1));
        Transfer toClosedPeer = pair.submit(batch);
        pair.peer.close();
        assertFails(ErrorCode.ECANCELED, toClosedPeer.whenDone()::join);
        assertFails(ErrorCode.ETIMEDOUT, pair.target.nextNotice(Duration.ofSeconds(1))::join);
    }

    @Test
    void aStageThatWaitsForTheGroupsOwnThreadIsRefused() {
        Pair pair = pair(1);
        CompletableFuture<Void> stage = pair.target
                .nextNotice(FOREVER)
                .thenRun(() -> pair.target.nextNotice(FOREVER).join());
        pair.run(new Batch().notice(1));
        assertThatThrownBy(stage::join).hasMessageContaining("would wait for itself");
    }

    @Test
    void anotherFabricIsRefused() {
        Pair pair = pair(1);
        DomainGroup other = open("c", "sim:efa");
        RemoteGroupRegion foreign = other.allocate(8, Access.REMOTE_WRITE).export();
        assertFails(ErrorCode.EINVAL, () -> pair.initiator.peer(other.address()));
        assertThat(assertFails(
                        ErrorCode.EINVAL, () -> pair.submit(pair.writeAll().write(pair.near, 0, 8, foreign, 0))))
                .hasMessageContaining("a descriptor of the fabric efa");
        List<Domain> mixed = List.of(simulation.open("d", "sim:efa"), simulation.open("d", "sim:efa-direct"));
        assertThatIllegalArgumentException().isThrownBy(() -> DomainGroup.of(mixed, new GroupOptions()));
        assertFails(ErrorCode.ENODATA, () -> open("e", "sim:efa-direct,rdma=read"));
    }

    @Test
    void aBatchRefusesWhatItsRegionsDoNotAllow() {
        Pair pair = pair(1);
        RemoteGroupRegion readable = pair.target.allocate(8, Access.REMOTE_READ).export();
        GroupRegion readOnly =
                pair.initiator.register(ByteBuffer.allocateDirect(8).asReadOnlyBuffer());
        Batch batch = new Batch();
        assertFails(ErrorCode.EACCES, () -> batch.write(pair.near, 0, 8, readable, 0));
        assertThatIllegalArgumentException().isThrownBy(() -> batch.read(readOnly, 0, 8, readable, 0));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> batch.writePages(pair.near, new int[1], pair.remote, new int[2], 8));
        assertThat(batch.bytes()).isZero();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> pair.submit(batch.write(pair.far, 0, 8, pair.remote, 0)))
                .withMessageContaining("another group");
    }

    @Test
    void valuesCarryAVersionAndRefuseDamage() {
        Pair pair = pair(3);
        byte[] address = pair.target.address().toBytes();
        byte[] descriptor = pair.remote.toBytes();
        assertThat(GroupAddress.fromBytes(address)).isEqualTo(pair.target.address());
        assertThat(RemoteGroupRegion.fromBytes(descriptor)).isEqualTo(pair.remote);
        assertThat(descriptor).startsWith('o', 'D', 1, 3).hasSize(13 + "efa-direct".length() + 3 * 28);
        for (int length = 0; length < descriptor.length; length++) {
            byte[] start = Arrays.copyOf(descriptor, length);
            assertThatIllegalArgumentException().isThrownBy(() -> RemoteGroupRegion.fromBytes(start));
        }
        assertThatIllegalArgumentException().isThrownBy(() -> GroupAddress.fromBytes(descriptor));
        descriptor[2] = 2;
        assertThatIllegalArgumentException()
                .isThrownBy(() -> RemoteGroupRegion.fromBytes(descriptor))
                .withMessageContaining("version 2");
    }

    @Test
    void eachLimitGivesARefusal() {
        Pair pair = pair(1);
        int[] most = new int[Batch.MAX_ENTRIES];
        Batch full = new Batch().writePages(pair.near, most, pair.remote, most, 1);
        assertFails(ErrorCode.EMSGSIZE, () -> full.write(pair.near, 0, 1, pair.remote, 0));

        ByteBuffer address = ByteBuffer.wrap(pair.target.address().toBytes());
        for (int id = 1; id < DomainGroup.MAX_PEERS; id++) {
            pair.initiator.peer(GroupAddress.fromBytes(address.putLong(4, id).array()));
        }
        assertFails(ErrorCode.ENOMEM, () -> pair.initiator.peer(pair.initiator.address()));

        simulation.inject(new Fault.Kill("b"));
        Batch one = pair.writeAll();
        IntStream.range(0, DomainGroup.MAX_TRANSFERS).forEach(i -> pair.submit(one));
        assertFails(ErrorCode.EAGAIN, () -> pair.submit(one));
        IntStream.range(0, DomainGroup.MAX_NOTICES).forEach(i -> pair.initiator.nextNotice(FOREVER));
        assertFails(ErrorCode.EAGAIN, () -> pair.initiator.nextNotice(FOREVER));
    }

    @Test
    void aTargetThatReadsNoNoticeHoldsItsPeerBackAndLosesNone() {
        assumeTrue(Form.isLong(), "it takes some seconds");
        Pair pair = pair(1);
        IntStream.range(0, DomainGroup.MAX_NOTICES)
                .mapToObj(i -> pair.submit(new Batch().notice(i)))
                .toList()
                .forEach(transfer -> transfer.whenDone().join());
        assertThat(assertFails(ErrorCode.ETIMEDOUT, () -> pair.run(new Batch().notice(-1))))
                .hasMessageContaining("too many unread notices");
        Transfer last = pair.submit(new Batch().notice(DomainGroup.MAX_NOTICES));
        List<CompletableFuture<Notice>> notices = IntStream.range(0, DomainGroup.MAX_NOTICES)
                .mapToObj(i -> pair.target.nextNotice(FOREVER))
                .toList();
        assertThat(notices.stream()
                        .map(notice -> notice.join().value())
                        .distinct()
                        .count())
                .isEqualTo(DomainGroup.MAX_NOTICES);
        last.whenDone().join();
        assertThat(pair.target.nextNotice(FOREVER).join().value()).isEqualTo(DomainGroup.MAX_NOTICES);
    }
}
