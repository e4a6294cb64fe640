package org.ofi4j.stress.faults;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.ofi4j.Access;
import org.ofi4j.Address;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.Limit;
import org.ofi4j.OperationKind;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;
import org.ofi4j.Statistic;

/** One target's endpoint in a {@link Member}. It checks each byte that it receives, and that nothing comes twice. */
final class Lane implements CompletionListener {
    /** A message starts with its sender and its number. */
    static final int HEADER = 8;
    /** The bytes of a write: several fragments. */
    static final int SLOT = 150_000;

    /** They take each protocol of {@code efa}: eager, medium, long CTS and long read. */
    private static final int[] SIZES = {8, 1000, 8000, 40_000, 300_000, 1 << 20};

    private static final int MOST_MEMBERS = 16;
    private static final int SHIFTS = 4093;
    private static final int RECEIVES = 24;

    final Domain domain;
    final Endpoint endpoint;
    final int member;
    final int[] sizes;
    /** The same in all members. Each message is another part of it. */
    final Region pattern;

    final RemoteRegion exported;
    private final int index;
    private final CompletionQueue queue;
    private final Region inbox;
    private final int longest;
    private final Map<Integer, Flow> flows = new TreeMap<>();
    private int rounds;

    Lane(Domain domain, int member, int index) {
        this.domain = domain;
        this.member = member;
        this.index = index;
        long limit = domain.capabilities().limit(Limit.MESSAGE_SIZE);
        sizes = Arrays.stream(SIZES).filter(size -> HEADER + size <= limit).toArray();
        longest = HEADER + sizes[sizes.length - 1];
        queue = domain.completionQueue();
        endpoint =
                domain.endpoint(queue, new EndpointOptions().transmitDepth(128).receiveDepth(256));
        byte[] bytes = new byte[SHIFTS + Math.max(longest, SLOT)];
        new SplittableRandom(1).nextBytes(bytes);
        pattern = domain.allocate(bytes.length);
        pattern.put(0, bytes);
        exported = domain.allocate((long) MOST_MEMBERS * SLOT, Access.values()).export();
        inbox = domain.allocate((long) RECEIVES * longest);
        for (int slot = 0; slot < RECEIVES; slot++) {
            receive(slot);
        }
    }

    static int shift(int sender, int number) {
        return (sender * 257 + number) % SHIFTS;
    }

    static void check(boolean holds, String otherwise) {
        if (!holds) {
            throw new AssertionError(otherwise);
        }
    }

    synchronized void meet(int peer, Address address, RemoteRegion target) {
        flows.put(peer, new Flow(this, new Tally(index, peer), endpoint.peer(address), target));
    }

    synchronized void knock() {
        flows.values().forEach(Flow::knock);
    }

    /** Lets each flow have so many rounds in all. */
    synchronized void allow(int total) {
        rounds = total;
    }

    /** Its live tallies. The caller holds this lane's monitor while it reads them. */
    List<Tally> tallies() {
        long twice = domain.statistic(Statistic.DUPLICATE_COMPLETIONS);
        check(twice == 0, "lane " + index + " ended something twice");
        return flows.values().stream().map(flow -> flow.tally).toList();
    }

    void serve() throws InterruptedException {
        while (true) {
            synchronized (this) {
                flows.values().forEach(flow -> flow.advance(rounds));
            }
            queue.await(this, 64, Duration.ofMillis(20));
        }
    }

    private void receive(long slot) {
        check(endpoint.tryReceive(inbox, slot * longest, longest, slot), "a receive was refused");
    }

    @Override
    public synchronized void onCompletion(Completion done) {
        if (done.kind() != OperationKind.RECEIVE) {
            requireNonNull(flows.get((int) (done.context() >>> Integer.SIZE))).onEnd(done);
            return;
        }
        if (done.error() == ErrorCode.SUCCESS) {
            take(inbox.view(done.offset(), (int) done.length()));
        }
        receive(done.context());
    }

    private void take(ByteBuffer message) {
        int sender = message.getInt();
        int number = message.getInt();
        String name = "message " + number + " of member " + sender + " on lane " + index;
        ByteBuffer sent = pattern.view(shift(sender, number), sizes[number % sizes.length]);
        if (!message.equals(sent)) {
            throw new AssertionError(name + " is damaged: " + difference(message.slice(), sent));
        }
        Tally tally = requireNonNull(flows.get(sender)).tally;
        check(!tally.received.get(number), name + " came twice");
        tally.received.set(number);
    }

    private static String difference(ByteBuffer got, ByteBuffer sent) {
        int[] wrong = IntStream.range(0, Math.min(got.limit(), sent.limit()))
                .filter(at -> got.get(at) != sent.get(at))
                .toArray();
        String where = wrong.length == 0 ? "" : ", from " + wrong[0] + " to " + wrong[wrong.length - 1];
        return got.limit() + " bytes came for " + sent.limit() + ", and " + wrong.length + " are wrong" + where;
    }

    @Override
    public void onError(Completion failed) {
        onCompletion(failed);
    }
}
