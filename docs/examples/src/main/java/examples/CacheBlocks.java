package examples;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.ofi4j.Access;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;

/**
 * Moves the cache blocks of two requests from one host's pool to another's, over two devices on each. The receiver
 * aborts the second request midway by closing that request's own regions, and the first goes on. One thread plays both
 * hosts.
 */
public final class CacheBlocks implements CompletionListener {
    private static final int DEVICES = 2;
    private static final int REQUESTS = 2;
    private static final int BLOCKS = 128;
    private static final int BLOCK_SIZE = 32 * 1024;
    private static final long REQUEST_SIZE = (long) BLOCKS * BLOCK_SIZE;
    private static final int BATCH = 8;

    /** One device of a host, with its own registration of the host's pool. */
    private record Device(Domain domain, CompletionQueue queue, Endpoint endpoint, Region pool) {}

    private static final class Request {
        /** The receiver's registrations of this request's part of the pool, one for each device. */
        final List<Region> regions = new ArrayList<>();
        /** What the sender was told of them. */
        final List<RemoteRegion> targets = new ArrayList<>();

        final BitSet arrived = new BitSet();
        int posted;
        int written;
        int failed;
    }

    private final List<Device> senders;
    private final List<Device> receivers;
    private final List<Request> requests = new ArrayList<>();
    private final Operation write = new Operation();

    private CacheBlocks(List<Domain> domains) {
        senders = host(domains.subList(0, DEVICES));
        receivers = host(domains.subList(DEVICES, 2 * DEVICES));
        for (int lane = 0; lane < DEVICES; lane++) { // An EFA device takes writes only from those that it knows.
            receivers.get(lane).endpoint.peer(senders.get(lane).endpoint.address());
        }
        for (int id = 0; id < REQUESTS * BLOCKS; id++) {
            senders.get(0).pool.put((long) id * BLOCK_SIZE, contentOf(id));
        }
        for (int number = 0; number < REQUESTS; number++) {
            Request request = new Request();
            for (Device device : receivers) {
                // The same bytes under a key of their own, so that closing it touches no other request.
                Region own =
                        device.domain.register(device.pool, number * REQUEST_SIZE, REQUEST_SIZE, Access.REMOTE_WRITE);
                request.regions.add(own);
                request.targets.add(own.export());
            }
            requests.add(request);
        }
    }

    public static void main(String[] arguments) {
        String target = arguments.length > 0 ? arguments[0] : "java:efa-direct";
        // With several adapters, add device=NAME to each target: Domain.devices(target) lists the names.
        try (Domain sender0 = Domain.open(target);
                Domain sender1 = Domain.open(target);
                Domain receiver0 = Domain.open(target);
                Domain receiver1 = Domain.open(target)) {
            new CacheBlocks(List.of(sender0, sender1, receiver0, receiver1)).run();
        }
    }

    private static List<Device> host(List<Domain> domains) {
        Region pool = domains.get(0).allocate(REQUESTS * REQUEST_SIZE);
        List<Device> devices = new ArrayList<>();
        for (Domain domain : domains) {
            CompletionQueue queue = domain.completionQueue();
            devices.add(new Device(domain, queue, domain.endpoint(queue), domain.register(pool, 0, pool.size())));
        }
        return devices;
    }

    private void run() {
        Request kept = requests.get(0);
        Request aborted = requests.get(1);
        while (kept.arrived.cardinality() < BLOCKS
                || kept.written < BLOCKS
                || aborted.written + aborted.failed < BLOCKS) {
            for (int number = 0; number < REQUESTS; number++) {
                postBatch(number);
            }
            senders.forEach(device -> device.queue.poll(this, 64));
            receivers.forEach(device -> device.queue.poll(this, 64));
            if (aborted.arrived.cardinality() >= BLOCKS / 4) {
                aborted.regions.forEach(Region::close);
            }
        }
        System.out.printf("request 0: %d of %d blocks arrived intact%n", kept.arrived.cardinality(), BLOCKS);
        // Only once its regions are released may a request's blocks go to another.
        System.out.printf(
                "request 1: aborted; %d writes succeeded and %d failed; released: %b%n",
                aborted.written, aborted.failed, aborted.regions.stream().allMatch(Region::isReleased));
    }

    /** Posts a request's next batch with one doorbell. Batches take turns on the devices, and two are under way. */
    private void postBatch(int number) {
        Request request = requests.get(number);
        if (request.posted == BLOCKS || request.posted - request.written - request.failed > BATCH) {
            return;
        }
        int lane = request.posted / BATCH % DEVICES;
        Device device = senders.get(lane);
        Peer peer = device.endpoint.peer(receivers.get(lane).endpoint.address());
        do {
            int id = number * BLOCKS + request.posted;
            long at = (long) request.posted * BLOCK_SIZE;
            write.write(peer, device.pool, (long) id * BLOCK_SIZE, BLOCK_SIZE, request.targets.get(lane), at);
            if (!device.endpoint.tryPost(write.data(id).context(id).more())) {
                break; // No room: the next pass goes on from here.
            }
            request.posted++;
        } while (request.posted % BATCH != 0);
        device.endpoint.flush();
    }

    @Override
    public void onCompletion(Completion done) {
        if (done.kind() == OperationKind.WRITE) {
            requests.get((int) done.context() / BLOCKS).written++;
            return;
        }
        // Blocks land in any order, so the last one says nothing of the others: count each by its data.
        int id = done.data();
        byte[] block = new byte[BLOCK_SIZE];
        receivers.get(0).pool.get((long) id * BLOCK_SIZE, block);
        BitSet arrived = requests.get(id / BLOCKS).arrived;
        if (arrived.get(id % BLOCKS) || !Arrays.equals(block, contentOf(id))) {
            throw new IllegalStateException("block " + id + " came twice or damaged");
        }
        arrived.set(id % BLOCKS);
    }

    @Override
    public void onError(Completion failed) {
        if (failed.kind() != OperationKind.WRITE || failed.context() < BLOCKS) {
            throw failed.toException();
        }
        requests.get(1).failed++;
    }

    private static byte[] contentOf(int id) {
        byte[] block = new byte[BLOCK_SIZE];
        Arrays.fill(block, (byte) (1 + id % 255));
        return block;
    }
}
