package org.ofi4j.bench.growth;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Access;
import org.ofi4j.Capabilities;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.Operation;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;
import org.ofi4j.bench.growth.Pair.Lane;

/** Something that a program may have many of, and an operation on one of them that leaves their number as it was. */
public enum Crowd {
    /** Endpoints on one queue at each side. A message crosses one pair of them. */
    ENDPOINTS("endpoints", "endpoints", "message", null) {
        @Override
        public IntConsumer gather(Pair pair, int size) {
            Lane[] lanes = Stream.generate(() -> pair.lane(DEPTH)).limit(size).toArray(Lane[]::new);
            return member -> pair.message(lanes[member], pair.a.memory, pair.b.memory);
        }
    },

    /** Endpoints on a queue that has no entry. */
    IDLE_ENDPOINTS("endpoints", "endpoints", "empty poll", null) {
        @Override
        public IntConsumer gather(Pair pair, int size) {
            ENDPOINTS.gather(pair, size);
            pair.awaitTransmits();
            return member -> pair.b.poll();
        }
    },

    /** Receives with exact tags. A message matches one, which is posted again. */
    POSTED_TAGS("tags", "posted tags", "message", Feature.TAGGED) {
        @Override
        public IntConsumer gather(Pair pair, int size) {
            Lane lane = postTags(pair, size);
            return tag -> {
                long arrivals = pair.b.arrived() + 1;
                pair.sendTagged(lane, tag);
                pair.awaitArrivals(arrivals);
                pair.receiveTagged(lane, tag);
            };
        }
    },

    /** The same receives, of which one is cancelled and posted again. */
    CANCELS("tags", "posted tags", "cancel", Feature.TAGGED) {
        @Override
        public IntConsumer gather(Pair pair, int size) {
            Lane lane = postTags(pair, size);
            return tag -> {
                long arrivals = pair.b.arrived() + 1;
                lane.at().cancelReceive(tag);
                pair.awaitArrivals(arrivals);
                pair.receiveTagged(lane, tag);
            };
        }
    },

    /** Tagged messages without a receive. A receive takes one, which is sent again. */
    UNEXPECTED_MESSAGES("unexpected", "unexpected messages", "message", Feature.TAGGED) {
        @Override
        public IntConsumer gather(Pair pair, int size) {
            Lane lane = pair.lane(DEPTH);
            for (int tag = 0; tag < size; tag++) {
                pair.sendTagged(lane, tag);
            }
            // Messages match in order, so all are there once a later one is.
            pair.message(lane, pair.a.memory, pair.b.memory);
            return tag -> {
                long arrivals = pair.b.arrived() + 1;
                pair.receiveTagged(lane, tag);
                pair.sendTagged(lane, tag);
                pair.awaitArrivals(arrivals);
            };
        }
    },

    /** Regions at each side. A message goes from one into another. */
    LOCAL_REGIONS("regions", "regions", "message", null) {
        @Override
        public IntConsumer gather(Pair pair, int size) {
            Lane lane = pair.lane(DEPTH);
            Region[] from = regions(pair.a, size);
            Region[] into = regions(pair.b, size);
            return member -> pair.message(lane, from[member], into[member]);
        }
    },

    /** Exported regions. A write with data lands in one. */
    REMOTE_REGIONS("regions", "regions", "write", Feature.RMA) {
        @Override
        public IntConsumer gather(Pair pair, int size) {
            Lane lane = pair.lane(DEPTH);
            RemoteRegion[] targets = Arrays.stream(regions(pair.b, size, Access.REMOTE_WRITE))
                    .map(Region::export)
                    .toArray(RemoteRegion[]::new);
            Operation write = new Operation();
            return member -> {
                long arrivals = pair.b.arrived() + 1;
                pair.transmit(
                        lane,
                        write.write(lane.to(), pair.a.memory, 0, Side.SIZE, targets[member], 0)
                                .data(member));
                pair.awaitArrivals(arrivals);
            };
        }
    },

    /** Regions, of which one is closed and registered again, with a poll after that. */
    REGISTRATIONS("regions", "regions", "close and register", null) {
        @Override
        public IntConsumer gather(Pair pair, int size) {
            pair.lane(DEPTH);
            Region[] regions = regions(pair.b, size);
            return member -> {
                regions[member].close();
                regions[member] = pair.b.domain.register(pair.b.memory, 0, Side.SIZE);
                pair.b.poll();
            };
        }
    },

    /** Peers of one endpoint, each in a domain of its own. One of them sends it a message. */
    PEERS("peers", "peers", "message", null) {
        @Override
        public IntConsumer gather(Pair pair, int size) {
            Endpoint hub = pair.b.domain.endpoint(pair.b.queue);
            EndpointOptions small = new EndpointOptions().receiveDepth(DEPTH).transmitDepth(DEPTH);
            Pair[] pairs = Stream.generate(pair::withNewSender).limit(size).toArray(Pair[]::new);
            Lane[] lanes = Arrays.stream(pairs)
                    .map(each -> each.join(each.a.domain.endpoint(each.a.queue, small), hub))
                    .toArray(Lane[]::new);
            return member -> pairs[member].message(lanes[member], pairs[member].a.memory, pair.b.memory);
        }
    };

    private static final int DEPTH = 64;
    private static final int MANY_ENDPOINTS = 64;

    /** Its name in {@code --of}. */
    final String part;

    final String members;
    final String operation;
    private final @Nullable Feature needs;

    Crowd(String part, String members, String operation, @Nullable Feature needs) {
        this.part = part;
        this.members = members;
        this.operation = operation;
        this.needs = needs;
    }

    /** Makes so many on a new pair, and returns the operation, which takes a member's number. */
    public abstract IntConsumer gather(Pair pair, int size);

    int few() {
        return isOfEndpoints() ? 1 : Growth.FEW;
    }

    int many(Capabilities target, int most) {
        if (this == POSTED_TAGS || this == CANCELS) {
            return (int) Math.min(most, target.limit(Limit.RECEIVE_DEPTH));
        }
        return isOfEndpoints() ? MANY_ENDPOINTS : most;
    }

    /**
     * How many members the operations touch: as few as in the small crowd, which shows a search, and then all, which
     * adds the caches' misses. Peers that took turns would leave each other's domains to their background threads.
     */
    List<Integer> inUse(int size) {
        return this == IDLE_ENDPOINTS || this == PEERS || size == few() ? List.of(few()) : List.of(few(), size);
    }

    /** The feature that it needs and a target lacks. */
    public Optional<Feature> lack(Capabilities target) {
        return Optional.ofNullable(needs).filter(feature -> !target.has(feature));
    }

    private boolean isOfEndpoints() {
        return this == ENDPOINTS || this == IDLE_ENDPOINTS || this == PEERS;
    }

    private static Lane postTags(Pair pair, int count) {
        Lane lane = pair.lane(count);
        for (int tag = 0; tag < count; tag++) {
            pair.receiveTagged(lane, tag);
        }
        return lane;
    }

    /** All lie over the same bytes, so that only the library's own state grows. */
    private static Region[] regions(Side side, int count, Access... access) {
        return Stream.generate(() -> side.domain.register(side.memory, 0, Side.SIZE, access))
                .limit(count)
                .toArray(Region[]::new);
    }
}
