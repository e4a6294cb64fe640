package org.ofi4j.stress.soak;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.random.RandomGenerator;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.Domain;
import org.ofi4j.ErrorCode;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.Scheduler;
import org.ofi4j.stress.soak.Pool.Lease;
import org.ofi4j.stress.soak.Transfer.Kind;

/**
 * Random messages, writes and reads among some hosts, with aborts and endpoint churn. It checks each byte, that no
 * message arrives twice or gets lost, and that nothing fails without a reason. It takes its time from the domains, so
 * it also runs in a simulation. Threads: one.
 */
public final class Traffic implements CompletionListener {
    private static final int MOST_RUNNING = 24;
    private static final long PATIENCE = Duration.ofMinutes(3).toNanos();
    private static final long LONGEST_PAUSE = Duration.ofMillis(500).toNanos();

    private final List<Port> ports = new ArrayList<>();
    private final Map<Long, Transfer> transfers = new LinkedHashMap<>();
    private final Map<String, Long> tally = new TreeMap<>();
    private final Operation operation = new Operation();
    private final Pool pool;
    private final RandomGenerator random;
    private long lastNumber;
    private boolean lossy;

    /** Traffic with one endpoint on each domain. */
    public Traffic(List<Domain> domains, Pool pool, RandomGenerator random) {
        this.pool = pool;
        this.random = random;
        domains.forEach(domain -> ports.add(newPort(ports.size(), domain)));
    }

    private Port newPort(int host, Domain domain) {
        return new Port("host " + host + "/" + ++lastNumber, domain);
    }

    /** Starts a transfer, aborts one, or polls. */
    public void step() {
        List<Transfer> running =
                transfers.values().stream().filter(Transfer::isOwed).toList();
        int choice = random.nextInt(100);
        if (choice < 40 && running.size() < MOST_RUNNING) {
            start(Kind.values()[random.nextInt(Kind.values().length)], anyPort(), anyPort());
        } else if (choice >= 98 && !running.isEmpty()) {
            abort(running.get(random.nextInt(running.size())));
        } else {
            drive(anyPort(), random.nextInt(3) > 0);
        }
    }

    private Port anyPort() {
        return ports.get(random.nextInt(ports.size()));
    }

    private void start(Kind wanted, Port from, Port to) {
        var can = from.domain.capabilities();
        boolean offered = wanted == Kind.SEND || can.has(wanted == Kind.TAGGED ? Feature.TAGGED : Feature.RMA);
        Kind kind = offered ? wanted : Kind.SEND;
        long limit = Math.min(pool.largest, can.limit(kind == Kind.SEND ? Limit.MESSAGE_SIZE : Limit.RMA_SIZE));
        int length = (int) Math.min(limit, Long.BYTES + random.nextInt(2 * pool.largest >> random.nextInt(12)));
        Transfer transfer = new Transfer(++lastNumber, kind, from, to, length, pool);
        transfers.put(transfer.id, transfer);
        if (!transfer.isMessage()) {
            to.endpoint.peer(from.endpoint.address()); // EFA lets only a known peer write and read.
        }
        if (lossy) {
            disturb(transfer);
        }
        post(transfer);
    }

    private void post(Transfer transfer) {
        Peer peer = transfer.from.endpoint.peer(transfer.to.endpoint.address());
        var region = transfer.local.region();
        int length = transfer.length;
        switch (transfer.kind) {
            case SEND -> operation.send(peer, region, 0, length);
            case TAGGED -> operation.send(peer, region, 0, length).tag(transfer.id);
            case WRITE ->
                operation.write(
                        peer, region, 0, length, transfer.remote.region().export(), 0);
            case READ ->
                operation.read(peer, region, 0, length, transfer.remote.region().export(), 0);
        }
        if (transfer.kind == Kind.WRITE) {
            operation.deliveryComplete(); // So that its completion is the time to check the target's bytes.
        }
        transfer.posted = transfer.from.endpoint.tryPost(operation.context(transfer.id));
        if (transfer.posted && transfer.isMessage()) {
            transfer.to.expected.add(transfer);
        }
    }

    private void abort(Transfer transfer) {
        if (transfer.posted && !transfer.ended) {
            disturb(transfer);
            Lease victim = transfer.isMessage() || random.nextBoolean() ? transfer.local : transfer.remote;
            victim.region().close();
            count("aborts", 1);
        }
    }

    private static void disturb(Transfer transfer) {
        transfer.disturbed = true;
        transfer.to.mayFailReceives |= transfer.isMessage();
    }

    /** Closes a host's endpoint under its traffic, and opens another. */
    public void churn(int host) {
        replace(host, ports.get(host).domain);
    }

    /** Gives a host a new endpoint, on a domain that may be new too. */
    public void replace(int host, Domain domain) {
        Port old = ports.get(host);
        old.close(pool);
        for (Transfer transfer : List.copyOf(transfers.values())) {
            if (transfer.from == old || transfer.to == old) {
                disturb(transfer);
                if (!transfer.ended && (transfer.from == old || !transfer.posted)) {
                    end(transfer, true);
                }
                forgetIfDone(transfer);
            }
        }
        ports.set(host, newPort(host, domain));
        count("endpoints", 1);
    }

    /** Lets whatever runs fail, from now until {@link #settle()} has ended it. */
    public void expectLosses() {
        lossy = true;
        transfers.values().forEach(Traffic::disturb);
    }

    /** Runs until all transfers between open endpoints have ended. Each pair then passes one that must not fail. */
    public void settle() throws InterruptedException {
        finish();
        // Only a poll tells an endpoint that its device has given up on a peer, which fails what waits for it.
        ports.forEach(port -> port.queue.poll(this, 0));
        lossy = false;
        for (Port from : ports) {
            for (Port to : ports) {
                start(Kind.values()[random.nextInt(Kind.values().length)], from, to);
            }
        }
        finish();
        for (int host = 0; host < ports.size(); host++) {
            // The receives of messages that never came stay posted.
            if (ports.get(host).receives.size() > Port.DEPTH / 4) {
                churn(host);
            }
        }
    }

    private void finish() throws InterruptedException {
        Scheduler clock = ports.get(0).domain.scheduler();
        long lastEntry = clock.nanoTime();
        while (transfers.values().stream().anyMatch(Transfer::isOwed)) {
            int entries = 0;
            for (Port port : ports) {
                entries += drive(port, true);
            }
            long quiet = clock.nanoTime() - lastEntry;
            if (entries > 0) {
                lastEntry += quiet;
            } else if (quiet > PATIENCE) {
                throw new AssertionError("no progress in "
                        + transfers.values().stream().filter(Transfer::isOwed).toList());
            } else {
                clock.sleep(Duration.ofNanos(Math.min(quiet / 4, LONGEST_PAUSE)));
            }
        }
    }

    /** Repeats refused posts and polls. Receives that are not posted now make their messages unexpected. */
    private int drive(Port port, boolean receive) {
        for (Transfer transfer : transfers.values()) {
            if (transfer.from == port && !transfer.posted) {
                post(transfer);
            }
        }
        while (receive && !port.expected.isEmpty() && postReceive(port, port.expected.getFirst())) {
            port.expected.removeFirst();
        }
        return port.queue.poll(this, 1 + random.nextInt(16));
    }

    private boolean postReceive(Port port, Transfer message) {
        boolean tagged = message.kind == Kind.TAGGED;
        int length = tagged ? message.length : pool.largest;
        Lease lease = pool.lease(port.domain, length);
        operation.receive(lease.region(), 0, length).context(++lastNumber);
        if (!port.endpoint.tryPost(tagged ? operation.tag(message.id) : operation)) {
            pool.giveBack(lease);
            return false;
        }
        port.receives.put(lastNumber, lease);
        return true;
    }

    @Override
    public void onCompletion(Completion completion) {
        boolean failed = completion.error() != ErrorCode.SUCCESS;
        count(failed ? "failed " + completion.error() : completion.kind().toString(), 1);
        if (completion.kind() == OperationKind.RECEIVE) {
            onReceive(completion, failed);
            return;
        }
        Transfer transfer = transfers.get(completion.context());
        if (transfer == null || transfer.ended) {
            throw new AssertionError("a second end: " + completion);
        } else if (failed && !transfer.disturbed) {
            throw new AssertionError(transfer + " failed for no reason", completion.toException());
        }
        if (!failed && !transfer.isMessage()) {
            pool.check(transfer.kind == Kind.READ ? transfer.local : transfer.remote, transfer);
            count("checked bytes", transfer.length);
        }
        end(transfer, failed);
        forgetIfDone(transfer);
    }

    private void onReceive(Completion completion, boolean failed) {
        Port port = ports.stream()
                .filter(candidate -> candidate.endpoint.equals(completion.endpoint()))
                .findFirst()
                .orElseThrow();
        Lease lease = requireNonNull(port.receives.remove(completion.context()), completion::toString);
        port.hasFailedAReceive |= failed;
        if (failed && !port.mayFailReceives) {
            throw new AssertionError("a receive of " + port + " failed for no reason", completion.toException());
        } else if (!failed) {
            Transfer message = transfers.get(lease.bytes().getLong(0));
            if (message == null
                    || message.received
                    || message.to != port
                    || message.length != completion.length()
                    || completion.tag() != (message.kind == Kind.TAGGED ? message.id : 0)) {
                throw new AssertionError(port + " got " + completion + ", which claims to be " + message);
            }
            pool.check(lease, message);
            count("checked bytes", message.length);
            message.received = true;
            forgetIfDone(message);
        }
        pool.giveBack(lease);
    }

    @Override
    public void onError(Completion completion) {
        onCompletion(completion);
    }

    private void end(Transfer transfer, boolean failed) {
        transfer.ended = true;
        transfer.failed = failed;
        pool.giveBack(transfer.local);
        if (transfer.remote != null) {
            pool.giveBack(transfer.remote);
        }
    }

    /** A message that failed may still arrive, once. */
    private void forgetIfDone(Transfer transfer) {
        boolean mayArrive = transfer.isMessage() && transfer.posted && !transfer.received && transfer.to.isOpen();
        if (transfer.ended && !mayArrive) {
            transfers.remove(transfer.id);
        }
    }

    /** Closes the endpoints, and gives all buffers back. */
    public void close() {
        ports.forEach(port -> port.close(pool));
        transfers.values().stream().filter(transfer -> !transfer.ended).forEach(transfer -> end(transfer, true));
    }

    private void count(String what, long amount) {
        tally.merge(what, amount, Long::sum);
    }

    /** How often each thing has happened. */
    public Map<String, Long> tally() {
        return tally;
    }
}
