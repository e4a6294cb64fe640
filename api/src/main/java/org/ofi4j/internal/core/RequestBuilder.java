package org.ofi4j.internal.core;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import org.ofi4j.Access;
import org.ofi4j.AtomicOperation;
import org.ofi4j.AtomicType;
import org.ofi4j.Capabilities;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.OperationKind;
import org.ofi4j.internal.Checks;
import org.ofi4j.spi.Request;

/**
 * Checks an {@link OperationSpec} and turns it into a provider's {@link Request}. It reads each field of the operation
 * once, so a thread that changes the operation meanwhile cannot slip anything past a check.
 *
 * <p>Here and in the slots and records, a reference is stored only if it differs, because each store pays the
 * collector's barrier and most posts are like the last.
 */
final class RequestBuilder {
    private static final long MAX_WRITE_WITH_DATA_BYTES = 1 << 30;
    private static final int TRANSMIT = Request.MORE | Request.DELIVERY_COMPLETE;
    private static final int PUSH = TRANSMIT | Request.DATA | Request.INJECT;
    private static final String[] FLAG_NAMES = {
        "tag", "data", "inject", "more", "highPps", "deliveryComplete", "multiReceive", "claim", "discard", "a claim"
    };

    final Request request = new Request();
    /** Where its operations end. */
    final QueueCore queue;

    final @Nullable RegionUse[] regions = new RegionUse[Request.MOST_SEGMENTS];

    @Nullable
    PeerHandle peer;

    boolean transmit = request.kind.isTransmit();

    private final EndpointCore endpoint;
    private final Capabilities capabilities;
    private final int transmitFlags;
    private final long maxMessageBytes;
    private final boolean hasTags;
    /** The region of the request's first segment, which has passed the checks that do not depend on the range. */
    private @Nullable RegionCore checkedRegion;

    RequestBuilder(EndpointCore endpoint, QueueCore queue) {
        this.endpoint = endpoint;
        this.queue = queue;
        capabilities = endpoint.domain.capabilities;
        transmitFlags = endpoint.bindings.deliveryComplete() ? Request.DELIVERY_COMPLETE : 0;
        maxMessageBytes = capabilities.limit(Limit.MESSAGE_SIZE);
        hasTags = capabilities.has(Feature.TAGGED);
    }

    void build(OperationKind kind, OperationSpec operation) {
        begin(kind, operation.flags, operation.tag, operation.ignore);
        request.data = operation.data;
        checkFlags();
        takePeer(operation.peer);
        for (int i = 0, given = operation.segments; i < given; i++) {
            takeSegment(operation.regions[i], operation.offsets[i], operation.lengths[i]);
        }
        switch (kind) {
            case SEND -> checkSend();
            case WRITE, READ -> checkRma(operation.remote, operation.remoteOffset);
            case ATOMIC -> checkAtomic(operation);
            default -> checkReceive();
        }
    }

    /** Builds a send whose only flag, if any, is the tag's. */
    void buildSend(int flags, @Nullable PeerHandle to, long tag, @Nullable RegionCore from, long offset, long length) {
        begin(OperationKind.SEND, flags, tag, 0);
        checkTag();
        takePeer(requireNonNull(to, "peer"));
        takeSegment(from, offset, length);
        if (length > maxMessageBytes) {
            checkSend();
        }
    }

    /** Builds a receive whose only flag, if any, is the tag's. */
    void buildReceive(int flags, long tag, long ignore, @Nullable RegionCore into, long offset, long length) {
        begin(OperationKind.RECEIVE, flags, tag, ignore);
        checkTag();
        takePeer(null);
        takeSegment(into, offset, length);
    }

    /** Builds a write or a read without flags. */
    void buildRma(
            OperationKind kind,
            @Nullable PeerHandle with,
            @Nullable RegionCore local,
            long offset,
            long length,
            @Nullable RegionDescriptor remote,
            long remoteOffset) {
        begin(kind, 0, 0, 0);
        takePeer(requireNonNull(with, "peer"));
        takeSegment(local, offset, length);
        checkRma(requireNonNull(remote, "remote region"), remoteOffset);
    }

    private void begin(OperationKind kind, int flags, long tag, long ignore) {
        if (request.kind != kind) {
            request.kind = kind;
            transmit = kind.isTransmit();
            checkedRegion = null;
        }
        request.flags = flags | (transmit ? transmitFlags : 0);
        request.tag = tag;
        request.ignore = ignore;
        request.data = 0;
        request.segments = 0;
        request.length = 0;
    }

    private void checkFlags() {
        int allowed =
                switch (request.kind) {
                    case SEND -> PUSH | Request.TAGGED;
                    case WRITE -> PUSH | Request.HIGH_PPS;
                    case READ, ATOMIC -> TRANSMIT;
                    case RECEIVE ->
                        Request.MORE
                                | Request.KEEP_LONGER
                                | (request.has(Request.TAGGED) ? Request.CLAIMED : Request.MULTI_RECEIVE);
                    case PEEK -> request.has(Request.CLAIM) ? Request.CLAIM : Request.DISCARD;
                    default -> Request.CLAIMED;
                };
        int stray = request.flags & ~(transmit ? allowed : allowed | Request.TAGGED);
        if (stray != 0) {
            throw new IllegalArgumentException(
                    FLAG_NAMES[Integer.numberOfTrailingZeros(stray)] + " does not go with this " + request.kind);
        }
        checkTag();
    }

    private void checkTag() {
        if (request.has(Request.TAGGED) && !hasTags) {
            CapabilityChecks.require(capabilities, Feature.TAGGED);
        }
    }

    private void takePeer(@Nullable PeerHandle given) {
        if (peer != given) {
            peer = given;
        }
        request.peer = Request.ANY_PEER;
        if (given != null) {
            if (given.endpoint != endpoint) {
                throw new IllegalArgumentException("the peer belongs to another endpoint: call peer() on this one");
            }
            if (!given.isOpen()) {
                throw Checks.closed("peer");
            }
            request.peer = given.state.index;
        } else if (transmit) {
            throw new IllegalArgumentException("a " + request.kind + " needs a peer");
        }
    }

    /** Checks a segment, and keeps it unless it is empty. */
    private void takeSegment(@Nullable RegionCore region, long offset, long length) {
        if (region != null && region == checkedRegion && request.segments == 0 && region.holds(offset, length)) {
            request.offsets[0] = offset;
            request.lengths[0] = length;
            request.segments = 1;
            request.length = length;
        } else {
            checkSegment(region, offset, length);
        }
    }

    private void checkSegment(@Nullable RegionCore region, long offset, long length) {
        if (region == null) {
            if (length != 0 || request.kind == OperationKind.ATOMIC) {
                throw new IllegalArgumentException("a region is missing: only a length of 0 needs none");
            }
            return;
        }
        int index = request.segments;
        endpoint.domain.requireOwn(region.domain, "region");
        region.range(offset, length);
        if (region.readOnly && isFilled(index)) {
            throw new IllegalArgumentException("a read-only region cannot be filled by a " + request.kind);
        }
        if (length > 0) {
            if (region.onDevice) {
                DeviceMemoryChecks.checkLocal(capabilities, request, length);
            }
            RegionUse use = region.useBy(queue);
            request.regions[index] = use.registration(request.kind);
            regions[index] = use;
            if (index == 0) { // The checks of device memory depend on the flags and the length.
                checkedRegion = region.onDevice ? null : region;
            }
            request.offsets[index] = offset;
            request.lengths[index] = length;
            request.segments = index + 1;
            request.length += length;
        }
    }

    private boolean isFilled(int segment) {
        return request.kind == OperationKind.ATOMIC
                ? segment == OperationSpec.RESULT
                : request.kind == OperationKind.RECEIVE || request.kind == OperationKind.READ;
    }

    private void checkSend() {
        CapabilityChecks.atMost(request.segments, Limit.SEND_SEGMENTS, capabilities, ErrorCode.EINVAL);
        CapabilityChecks.atMost(request.length, Limit.MESSAGE_SIZE, capabilities, ErrorCode.EMSGSIZE);
        if (request.has(Request.INJECT)) {
            CapabilityChecks.atMost(request.length, Limit.INJECT_SIZE, capabilities, ErrorCode.EOPNOTSUPP);
        }
    }

    private void checkReceive() {
        CapabilityChecks.atMost(request.segments, Limit.RECEIVE_SEGMENTS, capabilities, ErrorCode.EINVAL);
        if (peer != null) {
            CapabilityChecks.require(capabilities, Feature.DIRECTED_RECEIVE);
        }
        if (request.has(Request.MULTI_RECEIVE)) {
            CapabilityChecks.require(capabilities, Feature.MULTI_RECEIVE);
            if (request.segments != 1) {
                throw new IllegalArgumentException("a multi-receive takes one segment that is not empty");
            }
        }
    }

    private void checkRma(@Nullable RegionDescriptor remote, long remoteOffset) {
        CapabilityChecks.requireRma(capabilities, request.kind);
        Checks.inRange("the number of segments of a write or read", request.segments, 0, 1);
        CapabilityChecks.atMost(request.length, Limit.RMA_SIZE, capabilities, ErrorCode.EMSGSIZE);
        if (request.has(Request.INJECT)) {
            ErrorCode code = capabilities.limit(Limit.INJECT_RMA_SIZE) == 0 ? ErrorCode.ENOSYS : ErrorCode.EOPNOTSUPP;
            CapabilityChecks.atMost(request.length, Limit.INJECT_RMA_SIZE, capabilities, code);
        }
        if (request.has(Request.DATA) && request.length > MAX_WRITE_WITH_DATA_BYTES) {
            throw new FabricException(
                    ErrorCode.EMSGSIZE, "a write with data takes at most 1 GiB, not " + request.length + " bytes");
        }
        takeRemote(remote, remoteOffset, request.kind == OperationKind.READ, request.kind == OperationKind.WRITE);
    }

    private void checkAtomic(OperationSpec operation) {
        CapabilityChecks.require(capabilities, Feature.ATOMICS);
        AtomicOperation verb = operation.atomicOperation;
        AtomicType type = operation.atomicType;
        int segments = request.segments;
        if (verb.compares() ? segments != 3 : segments > 2 || segments < (verb == AtomicOperation.READ ? 2 : 1)) {
            throw new IllegalArgumentException(verb
                    + (verb.compares() ? " needs fetchInto and compareWith" : " cannot compare, and READ must fetch"));
        }
        request.atomicOperation = verb;
        request.atomicType = type;
        request.length = request.lengths[0];
        for (int i = 1; i < segments; i++) {
            if (request.lengths[i] != request.length) {
                throw new IllegalArgumentException("the operation was changed during its post");
            }
        }
        int limit = endpoint.domain.provider.atomicLimit(verb, type);
        if (request.length > (long) limit * type.size()) {
            throw new FabricException(
                    limit == 0 ? ErrorCode.EOPNOTSUPP : ErrorCode.EMSGSIZE,
                    verb + " on " + type + " takes at most " + limit + " elements here");
        }
        takeRemote(operation.remote, operation.remoteOffset, segments > 1, verb != AtomicOperation.READ);
        if (request.remoteAddress % type.size() != 0) {
            throw new FabricException(
                    ErrorCode.EINVAL, "an atomic's target must be aligned to " + type.size() + " bytes");
        }
    }

    private void takeRemote(@Nullable RegionDescriptor given, long remoteOffset, boolean reads, boolean writes) {
        RegionDescriptor remote = requireNonNull(given, "remote region");
        Checks.within("remote region", remoteOffset, request.length, remote.sizeBytes());
        if (reads) {
            requireRight(remote, Access.REMOTE_READ);
        }
        if (writes) {
            requireRight(remote, Access.REMOTE_WRITE);
        }
        if (remote.has(RegionDescriptor.TRAITS)) {
            boolean localOnDevice = request.segments > 0 && requireNonNull(regions[0]).region.onDevice;
            DeviceMemoryChecks.checkRemote(capabilities, request.kind, remote, localOnDevice);
        }
        request.key = remote.key();
        request.remoteAddress = remote.address() + remoteOffset;
    }

    private static void requireRight(RegionDescriptor remote, Access right) {
        if (!remote.allows(right)) {
            throw new FabricException(
                    ErrorCode.EACCES,
                    "the remote region's owner did not register it with " + right
                            + ", or its target lacks that access");
        }
    }
}
