package org.ofi4j.stress.wire;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;
import org.ofi4j.AtomicOperation;
import org.ofi4j.AtomicType;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;

/** The program whose endpoint gets the bad input. It only makes calls that are allowed. */
final class Owner implements CompletionListener {
    /** The remote data of a message that shows that an endpoint still works. */
    static final int PROOF = 0x600df00d;

    private static final long MULTI_RECEIVE = -1;
    private static final RemoteRegion FAR = farRegion();

    final Endpoint endpoint;
    final Estate estate;
    final Set<Long> transmits = new HashSet<>();
    boolean proven;

    private final CompletionQueue queue;
    private final boolean rdm;
    private final Set<Long> receives = new HashSet<>();
    private long contexts;

    Owner(Domain domain, EndpointOptions options) {
        queue = domain.completionQueue();
        endpoint = domain.endpoint(queue, options);
        estate = new Estate(domain);
        rdm = domain.capabilities().has(Feature.TAGGED);
    }

    private static RemoteRegion farRegion() {
        ByteBuffer bytes = Caller.bytes(RemoteRegion.BYTES).put(new byte[] {'o', 'R', 1, 3});
        return RemoteRegion.fromBytes(
                bytes.putLong(1).putLong(0).putLong(Estate.SIZE).array());
    }

    static long size(Script script) {
        return script.pick(0, 1, 8, 8, 64, 64, 300, 8000, 9000, 66_000, Estate.SIZE);
    }

    /** Another endpoint on its queue, with a receive posted. */
    Endpoint secondEndpoint(Domain domain) {
        Endpoint second = domain.endpoint(queue);
        post(second, new Operation().receive(null, 0, 0), receives);
        return second;
    }

    void expect(long tag) {
        post(endpoint, new Operation().receive(null, 0, 0).tag(tag), receives);
    }

    void receive(Script script) {
        Region local = estate.region(Estate.LOCAL);
        long size = size(script);
        try {
            Operation receive = new Operation().receive(local, Estate.SIZE - size, size);
            switch (rdm ? script.below(8) : 0) {
                case 0, 1, 2 -> post(endpoint, receive, receives);
                case 3, 4, 5 -> post(endpoint, receive.tag(script.below(2)), receives);
                case 6 ->
                    post(endpoint, new Operation().peek(script.below(2), 0).discard(), receives);
                default -> endpoint.tryPost(receive.multiReceive().context(MULTI_RECEIVE));
            }
        } catch (FabricException | IllegalArgumentException | IllegalStateException e) {
            requireRefusal(e);
        }
    }

    void transmit(Script script, Peer peer) {
        Region local = estate.region(Estate.LOCAL);
        long size = size(script);
        Operation operation = new Operation();
        try {
            switch (script.below(rdm ? 6 : 4)) {
                case 0 -> operation.send(peer, local, 0, size);
                case 1 -> operation.write(peer, local, 0, size, FAR, 0);
                case 2 -> operation.write(peer, local, 0, size, FAR, 0).data(1);
                case 3 -> operation.read(peer, local, Estate.SIZE - size, size, FAR, 0);
                case 4 -> operation.send(peer, local, 0, size).deliveryComplete();
                default ->
                    operation
                            .atomic(peer, AtomicOperation.SUM, AtomicType.INT64, local, 0, 1, FAR, 0)
                            .fetchInto(local, Estate.SIZE - Long.BYTES);
            }
            post(endpoint, operation, transmits);
        } catch (FabricException | IllegalArgumentException | IllegalStateException e) {
            requireRefusal(e);
        }
    }

    /** The API refuses a closed region, or what this fabric lacks. From anywhere deeper, an exception is a fault. */
    private static void requireRefusal(RuntimeException e) {
        if (!(e instanceof FabricException)
                && !e.getStackTrace()[0].getClassName().matches("org\\.ofi4j\\.(internal\\.(core\\.)?)?\\w+")) {
            throw e;
        }
    }

    private void post(Endpoint on, Operation operation, Set<Long> outstanding) {
        if (on.tryPost(operation.context(++contexts))) {
            outstanding.add(contexts);
        }
    }

    void poll() {
        while (queue.poll(this, 64) > 0) {
            estate.reclaim();
        }
        estate.reclaim();
    }

    @Override
    public void onCompletion(Completion completion) {
        proven |= completion.hasData() && completion.data() == PROOF;
        if (completion.kind() == OperationKind.RECEIVE) {
            assertThat(completion.length()).isBetween(0L, (long) Estate.SIZE);
        }
        end(completion);
    }

    @Override
    public void onError(Completion completion) {
        assertThat(completion.toException().code()).isNotEqualTo(ErrorCode.SUCCESS);
        end(completion);
    }

    private void end(Completion completion) {
        if (completion.hasContext() && completion.context() != MULTI_RECEIVE) {
            assertThat(transmits.remove(completion.context()) || receives.remove(completion.context()))
                    .as("an operation ends once")
                    .isTrue();
        }
    }
}
