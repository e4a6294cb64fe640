package org.ofi4j.stress.transfers;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.group.Batch;
import org.ofi4j.group.Notice;
import org.ofi4j.group.RemoteGroupRegion;
import org.ofi4j.group.Transfer;
import org.ofi4j.stress.transfers.SeededRun.Host;

/**
 * One batch of a seeded run, on bytes of its own. Each side reuses its bytes at the first moment at which it may, by
 * giving them a new content. A byte that lands later, or lands twice, then shows at the end of the run.
 */
final class CheckedBatch {
    private final SeededRun run;
    private final Host initiator;
    private final Host target;
    private final List<Range> ranges = new ArrayList<>();
    private final boolean hasNotice;
    private final Transfer transfer;
    private final CompletableFuture<?> ended;
    private final long startNanos;

    private CompletableFuture<?> aborted;
    private FabricException failure;
    private Duration took;
    private boolean targetReused;
    private int notices;

    private record Range(boolean writes, int offset, int at, byte[] content) {}

    CheckedBatch(SeededRun run, int number, Host initiator, Host target) {
        this.run = run;
        this.initiator = initiator;
        this.target = target;
        Batch batch = new Batch();
        RemoteGroupRegion remote = target.pool.export();
        boolean mostlyWrites = run.random.nextInt(3) > 0;
        // The first batch may have a range of several fragments.
        int longBytes = number == 0 ? run.pick(1, 150_000) : 1;
        for (int left = 1 + run.random.nextInt(16); left > 0; left--) {
            Range range = reserve(
                    mostlyWrites == run.random.nextInt(8) > 0, left == 1 ? longBytes : 1 + run.random.nextInt(2000));
            if (range.writes) {
                batch.write(initiator.pool, range.offset, range.content.length, remote, range.at);
            } else {
                batch.read(initiator.pool, range.offset, range.content.length, remote, range.at);
            }
        }
        hasNotice = run.random.nextInt(4) > 0;
        startNanos = run.simulation.nanoTime();
        transfer = initiator.group.submit(
                initiator.group.peer(target.group.address()), hasNotice ? batch.notice(number) : batch);
        ended = transfer.whenDone().handle((done, thrown) -> onEnd((FabricException) thrown));
    }

    private Range reserve(boolean writes, int length) {
        Range range = new Range(writes, initiator.usedBytes + 1, target.usedBytes + 1, fresh(length));
        initiator.usedBytes += length + 1;
        target.usedBytes += length + 1;
        (writes ? initiator : target).set(writes ? range.offset : range.at, range.content);
        ranges.add(range);
        return range;
    }

    private byte[] fresh(int length) {
        byte[] bytes = new byte[length];
        run.random.nextBytes(bytes);
        return bytes;
    }

    void abort() {
        aborted = transfer.abort().thenRun(this::reuseTarget).exceptionally(thrown -> null);
    }

    void awaitEnd() {
        ended.join();
        if (aborted != null) {
            aborted.join();
        }
    }

    void onNotice(Host at, Notice notice) {
        notices++;
        if (at != target || !notice.from().address().equals(initiator.group.address())) {
            run.faults.add(this + " gave its notice to " + at.name + ", from " + notice.from());
        }
        if (!targetReused) {
            checkLanded(true);
            reuseTarget();
        }
    }

    private Object onEnd(FabricException thrown) {
        failure = thrown;
        took = Duration.ofNanos(run.simulation.nanoTime() - startNanos);
        if (thrown == null) {
            checkLanded(false);
            if (hasNotice != targetReused) {
                run.faults.add(this + " succeeded, but its notice has come " + notices + " times");
            }
            if (!targetReused) {
                checkLanded(true);
            }
        }
        ranges.forEach(range -> initiator.set(range.offset, fresh(range.content.length)));
        if (thrown == null || thrown.code() == ErrorCode.ECANCELED) {
            reuseTarget();
        }
        return this;
    }

    private void checkLanded(boolean writes) {
        for (Range range : ranges) {
            byte[] seen = (writes ? target : initiator).get(writes ? range.at : range.offset, range.content.length);
            if (range.writes == writes && !Arrays.equals(seen, range.content)) {
                run.faults.add(this + " has lost bytes at offset " + range.offset);
            }
        }
    }

    private void reuseTarget() {
        if (!targetReused) {
            targetReused = true;
            ranges.forEach(range -> target.set(range.at, fresh(range.content.length)));
        }
    }

    /** Checks how it ended, once nothing moves any more, and returns that in a few words. */
    String judge() {
        String failover = took.compareTo(SeededRun.ADAPTER_TIMEOUT) > 0 ? " after a failover" : "";
        if (failure == null) {
            assertThat(notices).as("the notices of %s", this).isEqualTo(hasNotice ? 1 : 0);
            return "landed" + failover;
        }
        if (failure.code() == ErrorCode.ECANCELED && aborted != null) {
            assertThat(failure).hasMessageContaining("aborted");
            assertThat(notices).as("the notices of the aborted %s", this).isZero();
            return "aborted" + failover;
        }
        if (failure.code() != ErrorCode.ETIMEDOUT || !(initiator.cutOff || target.cutOff)) {
            throw new AssertionError(this + " failed, though both sides had an adapter", failure);
        }
        assertThat(took).as("the time of %s", this).isLessThan(SeededRun.TIMEOUT.plusMillis(200));
        assertThat(notices).as("the notices of the failed %s", this).isLessThan(2);
        if (!targetReused) { // Nothing was promised of these bytes.
            ranges.stream()
                    .filter(Range::writes)
                    .forEach(range -> target.set(range.at, target.get(range.at, range.content.length)));
        }
        return "timed out";
    }

    @Override
    public String toString() {
        return "the batch from " + initiator.name + "@" + ranges.get(0).offset + " to " + target.name + "@"
                + ranges.get(0).at;
    }
}
