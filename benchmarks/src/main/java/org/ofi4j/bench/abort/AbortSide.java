package org.ofi4j.bench.abort;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.ofi4j.Access;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.FabricException;
import org.ofi4j.Limit;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;
import org.ofi4j.Statistic;
import org.ofi4j.bench.runner.ControlChannel;
import org.ofi4j.bench.runner.StallDetector;
import org.ofi4j.bench.workload.SlotBuffer;

/** What the initiator and the target of {@code mr-abort} have in common: endpoints, regions, and their closing. */
abstract class AbortSide implements CompletionListener {
    static final int REUSE_BYTES = 64;

    private static final int POLL_LIMIT = 64;
    private static final int DESCRIPTORS_PER_EXCHANGE = 512;
    private static final int MAX_DEPTH = 4096;

    final Domain domain;
    final AbortPlan plan;
    final SlotBuffer slots;
    final List<Endpoint> endpoints = new ArrayList<>();
    final List<Peer> peers = new ArrayList<>();

    private final ControlChannel control;
    private final CompletionQueue queue;
    private final StallDetector stalls;
    private final Access[] access;
    private final List<Region> unreleased = new ArrayList<>();

    AbortSide(Domain domain, ControlChannel control, AbortPlan plan, int slotCount, Access... access)
            throws InterruptedException {
        this.control = control;
        this.plan = plan;
        this.access = access.clone();
        this.domain = domain;
        stalls = new StallDetector(control::checkAlive);
        slots = new SlotBuffer(domain, slotCount, plan.verify(), access);
        slots.resize(plan.sizeBytes());
        unreleased.add(slots.region());
        queue = domain.completionQueue();
        int depth = (int) Math.min(MAX_DEPTH, domain.capabilities().limit(Limit.TRANSMIT_DEPTH));
        for (int i = 0; i < plan.endpoints(); i++) {
            Endpoint endpoint = domain.endpoint(queue, new EndpointOptions().transmitDepth(depth));
            endpoints.add(endpoint);
            peers.add(endpoint.peer(control.exchange(endpoint.address())));
        }
    }

    final long nanoTime() {
        return domain.scheduler().nanoTime();
    }

    int poll() {
        return queue.poll(this, POLL_LIMIT);
    }

    /** Polls for something that is owed. */
    final void progress() {
        stalls.afterPoll(poll());
    }

    final void pollUntil(BooleanSupplier done) {
        while (!done.getAsBoolean()) {
            progress();
        }
    }

    /** Swaps numbers with the other side, whose operations go on meanwhile. */
    final long[] exchange(long... own) throws InterruptedException {
        return control.exchangePolling(this::pollAll, own);
    }

    private void pollAll() {
        for (int entries = 1; entries > 0; ) {
            entries = poll();
        }
    }

    /** Gives the slots the bytes that the operations are to carry, or else different ones. */
    final void fill(boolean asSource) {
        for (int slot = 0; plan.verify() && slot < plan.slots(); slot++) {
            slots.fill(slot, asSource ? slot : ~slot);
        }
    }

    /** A round's regions, each over the slots of its operations. */
    final Region[] registerRegions() {
        unreleased.removeIf(Region::isReleased);
        Region[] regions = new Region[plan.regions()];
        long length = slots.offset(plan.perRegion() - 1) + plan.sizeBytes();
        for (int i = 0; i < regions.length; i++) {
            long offset = slots.offset(plan.slotOf(i * plan.perRegion()));
            regions[i] = track(domain.register(slots.region(), offset, length, access));
        }
        return regions;
    }

    /** Notes a region that must be released by the end of the teardown. */
    final Region track(Region region) {
        unreleased.add(region);
        return region;
    }

    /** Closes the regions in the plan's order, and returns the nanoseconds that it took. */
    final long close(Region[] regions, int[] order) {
        long start = nanoTime();
        for (int region : order) {
            regions[region].close();
        }
        return nanoTime() - start;
    }

    /** The target gives its regions and the initiator none; the initiator gets the descriptors of so many. */
    final List<RemoteRegion> exchangeDescriptors(List<Region> own, int count) throws InterruptedException {
        List<RemoteRegion> theirs = new ArrayList<>();
        for (int from = 0; from < count; from += DESCRIPTORS_PER_EXCHANGE) {
            List<Region> part =
                    own.subList(Math.min(from, own.size()), Math.min(from + DESCRIPTORS_PER_EXCHANGE, own.size()));
            ByteBuffer given = ByteBuffer.allocate(part.size() * RemoteRegion.BYTES);
            part.forEach(region -> region.export().writeTo(given));
            ByteBuffer taken = ByteBuffer.wrap(control.exchange(given.array()));
            while (taken.hasRemaining()) {
                theirs.add(RemoteRegion.readFrom(taken));
            }
        }
        return theirs;
    }

    /** Closes everything in the plan's order, checks that nothing is left, and returns the nanoseconds. */
    final long tearDown() throws InterruptedException {
        exchange();
        long start = nanoTime();
        if (plan.endpointsFirst()) {
            endpoints.forEach(Endpoint::close);
        }
        unreleased.forEach(Region::close);
        endpoints.forEach(Endpoint::close);
        long nanos = nanoTime() - start;
        queue.close();
        unreleased.removeIf(Region::isReleased);
        check(unreleased.isEmpty(), unreleased.size() + " regions are not released after the teardown");
        long repeats = domain.statistic(Statistic.DUPLICATE_COMPLETIONS);
        check(repeats == 0, "the provider ended " + repeats + " operations twice");
        return nanos;
    }

    static IllegalStateException failure(String prefix, Completion error) {
        FabricException cause = error.toException();
        return new IllegalStateException(prefix + cause.getMessage(), cause);
    }

    static void check(boolean condition, String complaint) {
        if (!condition) {
            throw new IllegalStateException(complaint);
        }
    }
}
