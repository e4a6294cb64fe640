package org.ofi4j.stress.misuse;

import java.util.function.BooleanSupplier;
import java.util.random.RandomGenerator;
import org.ofi4j.Endpoint;
import org.ofi4j.Operation;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;
import org.ofi4j.stress.misuse.Ledger.End;

/** One thread's random posts, a few of them with bad arguments, each entered in the ledger. */
final class Poster {
    private final Round round;
    private final RandomGenerator random;
    private final Operation operation = new Operation();

    Poster(Round round, RandomGenerator random) {
        this.round = round;
        this.random = random;
    }

    void transmit(Call call, Port port) {
        Site far = round.sites.pick(random);
        Endpoint endpoint = port.endpoint();
        Peer peer = (rarely() ? port.site().ports.pick(random) : port)
                .endpoint()
                .peer(far.ports.pick(random).endpoint().address());
        Region region = regionFor(port);
        long context = round.ledger.newContext();
        boolean plain = random.nextBoolean();
        if (call == Call.SEND || call == Call.SEND_TAGGED) {
            long length = lengthIn(region.size());
            long offset = offsetIn(region.size(), length);
            operation.send(peer, region, offset, length);
            if (call == Call.SEND_TAGGED) {
                operation.tag(random.nextInt(4));
            } else if (plain) {
                post(port, context, End.ENTRY, () -> endpoint.trySend(peer, region, offset, length, context));
                return;
            }
            if (random.nextInt(10) == 0) {
                operation.segment(regionFor(port), 0, 16);
            }
        } else {
            RemoteRegion remote = (rarely() ? port.site() : far).region(random).export();
            long length = lengthIn(Math.min(region.size(), remote.size()));
            long offset = offsetIn(region.size(), length);
            long at = offsetIn(remote.size(), length);
            if (call == Call.READ) {
                post(
                        port,
                        context,
                        End.ENTRY,
                        () -> endpoint.tryRead(peer, region, offset, length, remote, at, context));
                return;
            } else if (plain) {
                post(
                        port,
                        context,
                        End.ENTRY,
                        () -> endpoint.tryWrite(peer, region, offset, length, remote, at, context));
                return;
            }
            operation.write(peer, region, offset, length, remote, at);
        }
        post(port, context, addFlags());
    }

    private End addFlags() {
        switch (random.nextInt(8)) {
            case 0 -> operation.more();
            case 1 -> operation.data(random.nextInt());
            case 2 -> operation.deliveryComplete();
            default -> {
                if (round.hasSilentOperations && random.nextInt(4) == 0) {
                    operation.silent();
                    if (random.nextBoolean()) {
                        operation.inject();
                    }
                    return End.ENTRY_IF_FAILED;
                }
            }
        }
        return End.ENTRY;
    }

    void receive(Call call, Port port) {
        Region region = regionFor(port);
        long length = random.nextInt(4) == 0 ? lengthIn(region.size()) : region.size();
        operation.receive(region, offsetIn(region.size(), length), length);
        if (call == Call.MULTI_RECEIVE) {
            operation.multiReceive();
            post(port, round.ledger.newMultiReceiveContext(), End.BUFFER_RELEASED);
            return;
        } else if (call == Call.RECEIVE_TAGGED) {
            operation.tag(random.nextInt(4), random.nextInt(4));
        }
        if (random.nextInt(20) == 0) {
            operation.from(port.endpoint()
                    .peer(round.sites.pick(random).ports.pick(random).endpoint().address()));
        }
        post(port, round.ledger.newContext(), End.ENTRY);
    }

    void peek(Call call, Port port) {
        operation.peek(random.nextInt(4), random.nextInt(4));
        long context = round.ledger.newContext();
        if (call == Call.CLAIM) {
            operation.claim();
            round.claims.put(context, port);
        } else if (random.nextBoolean()) {
            operation.discard();
        }
        post(port, context, End.ENTRY);
    }

    void takeClaimed(Port port, long context) {
        if (random.nextBoolean()) {
            operation.discardClaimed();
        } else {
            Region region = regionFor(port);
            operation.receiveClaimed(region, 0, region.size());
        }
        post(port, context, End.ENTRY);
    }

    private void post(Port port, long context, End end) {
        post(port, context, end, () -> port.endpoint().tryPost(operation.context(context)));
    }

    private void post(Port port, long context, End end, BooleanSupplier post) {
        round.ledger.expect(context, port, end);
        boolean accepted = false;
        try {
            accepted = post.getAsBoolean();
        } finally {
            round.tally.count(accepted ? Tally.ACCEPTED : "refused");
            if (!accepted) {
                round.ledger.refused(context);
            }
        }
    }

    private Region regionFor(Port port) {
        return (rarely() ? round.sites.pick(random) : port.site()).region(random);
    }

    /** Each power of two is as likely as another. */
    private long lengthIn(long size) {
        return rarely() ? random.nextLong() : Math.min(size, random.nextLong(1L << random.nextInt(20)));
    }

    private long offsetIn(long size, long length) {
        return rarely() || length < 0 || length > size ? size - length + 1 : random.nextLong(size - length + 1);
    }

    private boolean rarely() {
        return random.nextInt(200) == 0;
    }
}
