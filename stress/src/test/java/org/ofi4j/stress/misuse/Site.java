package org.ofi4j.stress.misuse;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.random.RandomGenerator;
import org.ofi4j.Access;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Counter;
import org.ofi4j.Domain;
import org.ofi4j.EndpointOptions;
import org.ofi4j.OperationKind;
import org.ofi4j.QueueOptions;
import org.ofi4j.Region;
import org.ofi4j.WaitObject;
import org.ofi4j.stress.Needs;

/** A domain and what was made on it. Threads: any. */
final class Site {
    private static final Access[] BOTH = Access.values();
    private static final int[] SIZES = {64, 4096, 20_000, 20_000, 70_000, Block.LARGEST};

    final Domain domain;
    final Slots<CompletionQueue> queues;
    final Slots<Counter> counters;
    final Slots<Block> blocks;
    /** Regions that the program itself writes to, or that share their bytes, so that no content is promised. */
    final Slots<Region> scratch;

    final Slots<Port> ports;
    final Set<CompletionQueue> pollOnly = ConcurrentHashMap.newKeySet();
    final Set<CompletionQueue> closedQueues = ConcurrentHashMap.newKeySet();

    Site(String target, RandomGenerator random) {
        domain = Needs.openInChild(target);
        queues = new Slots<>(2, domain::completionQueue);
        counters = new Slots<>(1, domain::counter);
        blocks = new Slots<>(4, () -> newBlock(random));
        scratch = new Slots<>(2, () -> domain.allocate(20_000, BOTH));
        ports = new Slots<>(2, () -> newPort(random));
    }

    Block newBlock(RandomGenerator random) {
        return new Block(domain, SIZES[random.nextInt(SIZES.length)], random.nextInt(10) == 0 ? new Access[0] : BOTH);
    }

    /** New memory, read-only memory, or bytes of a region of this or another domain. */
    Region newScratch(RandomGenerator random, Region other) {
        return switch (random.nextInt(4)) {
            case 0 -> domain.register(other, other.size() / 4, other.size() / 2 + 1, BOTH);
            case 1 -> domain.register(ByteBuffer.allocateDirect(4096).asReadOnlyBuffer(), Access.REMOTE_READ);
            default -> domain.allocate(SIZES[random.nextInt(SIZES.length)], BOTH);
        };
    }

    CompletionQueue newQueue(RandomGenerator random) {
        WaitObject kind = WaitObject.values()[random.nextInt(WaitObject.values().length)];
        CompletionQueue queue = domain.completionQueue(new QueueOptions().waitObject(kind));
        if (kind == WaitObject.NONE) {
            pollOnly.add(queue);
        }
        return queue;
    }

    void close(CompletionQueue queue) {
        queue.close();
        closedQueues.add(queue);
    }

    Port newPort(RandomGenerator random) {
        EndpointOptions options = new EndpointOptions()
                .transmitDepth(4 << random.nextInt(6))
                .receiveDepth(4 << random.nextInt(6))
                .deliveryComplete(random.nextInt(5) == 0);
        CompletionQueue queue = queues.pick(random);
        CompletionQueue receiveQueue = queues.pick(random);
        options.receiveQueue(receiveQueue);
        if (random.nextInt(3) == 0) {
            options.counter(counters.pick(random), OperationKind.SEND, OperationKind.RECEIVE, OperationKind.WRITE);
        }
        return new Port(domain.endpoint(queue, options), this, List.of(queue, receiveQueue));
    }

    Region region(RandomGenerator random) {
        return random.nextInt(4) == 0 ? scratch.pick(random) : blocks.pick(random).region;
    }
}
