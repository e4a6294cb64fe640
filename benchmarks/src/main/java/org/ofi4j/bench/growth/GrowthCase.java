package org.ofi4j.bench.growth;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Access;
import org.ofi4j.Capabilities;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.Operation;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;
import org.ofi4j.bench.growth.DomainPair.EndpointPair;

/** Something that a program may have many of, and an operation on one of them that leaves their number as it was. */
public enum GrowthCase {
    /** Endpoints on one queue at each side. A message crosses one pair of them. */
    ENDPOINTS("endpoints", "endpoints", "message", null),
    /** Endpoints on a queue that has no entry. */
    IDLE_ENDPOINTS("endpoints", "endpoints", "empty poll", null),
    /** Receives with exact tags. A message matches one, which is posted again. */
    POSTED_TAGS("tags", "posted tags", "message", Feature.TAGGED),
    /** The same receives, of which one is cancelled and posted again. */
    CANCELS("tags", "posted tags", "cancel", Feature.TAGGED),
    /** Tagged messages without a receive. A receive takes one, which is sent again. */
    UNEXPECTED_MESSAGES("unexpected", "unexpected messages", "message", Feature.TAGGED),
    /** Regions at each side. A message goes from one into another. */
    LOCAL_REGIONS("regions", "regions", "message", null),
    /** Exported regions. A write with data lands in one. */
    REMOTE_REGIONS("regions", "regions", "write", Feature.RMA),
    /** Regions, of which one is closed and registered again, with a poll after that. */
    REGISTRATIONS("regions", "regions", "close and register", null),
    /** Peers of one endpoint, which are all on one queue and so share a connection. One of them sends it a message. */
    PEER_ENDPOINTS("peers", "peers on one queue", "message", null),
    /** The same peers, of which several have messages under way. */
    PEER_ENDPOINT_STREAMS("peers", "peers on one queue", "streamed message", null),
    /** Peers of one endpoint, each in a domain of its own. One of them sends it a message. */
    PEERS("peers", "peers", "message", null),
    /** The same peers, of which several have messages under way. */
    PEER_STREAMS("peers", "peers", "streamed message", null),
    /** The same peers, of which one sends a message after all have been quiet. */
    QUIET_PEERS("peers", "peers", "message after pause", null);

    /** The members of the small set. */
    static final int FEW = 1;

    private static final int DEPTH = 64;
    private static final int MANY_ENDPOINTS = 64;

    /** Its name in {@code --of}. */
    final String part;

    final String members;
    final String operation;
    private final @Nullable Feature needs;

    GrowthCase(String part, String members, String operation, @Nullable Feature needs) {
        this.part = part;
        this.members = members;
        this.operation = operation;
        this.needs = needs;
    }

    /** Makes so many on a new pair, and returns the operation, which takes a member's number. */
    public IntConsumer setUp(DomainPair pair, int count) {
        return switch (this) {
            case ENDPOINTS, IDLE_ENDPOINTS -> endpoints(pair, count);
            case POSTED_TAGS, CANCELS -> postedTags(pair, count);
            case UNEXPECTED_MESSAGES -> unexpectedMessages(pair, count);
            case LOCAL_REGIONS -> localRegions(pair, count);
            case REMOTE_REGIONS -> remoteRegions(pair, count);
            case REGISTRATIONS -> registrations(pair, count);
            case PEER_ENDPOINTS -> Hub.withPeersOnOneQueue(pair, count)::message;
            case PEER_ENDPOINT_STREAMS -> Hub.withPeersOnOneQueue(pair, count)::burst;
            case PEERS -> Hub.withPeersInOwnDomains(pair, count)::message;
            case PEER_STREAMS -> Hub.withPeersInOwnDomains(pair, count)::burst;
            case QUIET_PEERS -> Hub.withPeersInOwnDomains(pair, count)::messageAfterPause;
        };
    }

    /** How many of the operations that are reported one call makes. */
    int operationsPerCall() {
        return this == PEER_ENDPOINT_STREAMS || this == PEER_STREAMS ? Hub.BURST_MESSAGES : 1;
    }

    int many(Capabilities target, int maxMembers, int maxPeers) {
        if (this == POSTED_TAGS || this == CANCELS) {
            return (int) Math.min(maxMembers, target.limit(Limit.RECEIVE_DEPTH));
        }
        return switch (part) {
            case "endpoints" -> MANY_ENDPOINTS;
            case "peers" -> maxPeers;
            default -> maxMembers;
        };
    }

    /**
     * How many members the operations touch: as few as in the small set, which shows a search, and then all, which
     * adds the caches' misses.
     */
    List<Integer> inUse(int count) {
        return this == IDLE_ENDPOINTS || count == FEW ? List.of(FEW) : List.of(FEW, count);
    }

    /** The feature that it needs and a target lacks. */
    public Optional<Feature> missingFeature(Capabilities target) {
        return Optional.ofNullable(needs).filter(feature -> !target.has(feature));
    }

    private IntConsumer endpoints(DomainPair pair, int count) {
        EndpointPair[] all = new EndpointPair[count];
        Arrays.setAll(all, member -> pair.connect(DEPTH));
        if (this == IDLE_ENDPOINTS) {
            pair.awaitTransmits();
            return member -> pair.receiver.poll();
        }
        return member -> pair.message(all[member], pair.sender.memory, pair.receiver.memory);
    }

    private IntConsumer postedTags(DomainPair pair, int count) {
        EndpointPair endpoints = pair.connect(Math.max(count, DEPTH));
        IntStream.range(0, count).forEach(tag -> pair.receiveTagged(endpoints, tag));
        return tag -> {
            long arrivals = pair.receiver.arrived() + 1;
            if (this == CANCELS) {
                endpoints.receiver().cancelReceive(tag);
            } else {
                pair.sendTagged(endpoints, tag);
            }
            pair.awaitArrivals(arrivals);
            pair.receiveTagged(endpoints, tag);
        };
    }

    private static IntConsumer unexpectedMessages(DomainPair pair, int count) {
        EndpointPair endpoints = pair.connect(DEPTH);
        IntStream.range(0, count).forEach(tag -> pair.sendTagged(endpoints, tag));
        // Messages match in order, so all are there once a later one is.
        pair.message(endpoints, pair.sender.memory, pair.receiver.memory);
        return tag -> {
            long arrivals = pair.receiver.arrived() + 1;
            pair.receiveTagged(endpoints, tag);
            pair.sendTagged(endpoints, tag);
            pair.awaitArrivals(arrivals);
        };
    }

    private static IntConsumer localRegions(DomainPair pair, int count) {
        EndpointPair endpoints = pair.connect(DEPTH);
        Region[] from = regions(pair.sender, count);
        Region[] into = regions(pair.receiver, count);
        return member -> pair.message(endpoints, from[member], into[member]);
    }

    private static IntConsumer remoteRegions(DomainPair pair, int count) {
        EndpointPair endpoints = pair.connect(DEPTH);
        Region[] regions = regions(pair.receiver, count, Access.REMOTE_WRITE);
        RemoteRegion[] targets = Stream.of(regions).map(Region::export).toArray(RemoteRegion[]::new);
        Operation operation = new Operation();
        return member -> {
            long arrivals = pair.receiver.arrived() + 1;
            operation.write(endpoints.peer(), pair.sender.memory, 0, PolledQueue.MESSAGE_BYTES, targets[member], 0);
            pair.transmit(endpoints, operation.data(member));
            pair.awaitArrivals(arrivals);
        };
    }

    private static IntConsumer registrations(DomainPair pair, int count) {
        pair.connect(DEPTH);
        Region[] regions = regions(pair.receiver, count);
        return member -> {
            regions[member].close();
            regions[member] = pair.receiver.domain.register(pair.receiver.memory, 0, PolledQueue.MESSAGE_BYTES);
            pair.receiver.poll();
        };
    }

    /** All lie over the same bytes, so that only the library's own state grows. */
    private static Region[] regions(PolledQueue queue, int count, Access... access) {
        return Stream.generate(() -> queue.domain.register(queue.memory, 0, PolledQueue.MESSAGE_BYTES, access))
                .limit(count)
                .toArray(Region[]::new);
    }
}
