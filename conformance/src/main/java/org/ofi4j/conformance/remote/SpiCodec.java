package org.ofi4j.conformance.remote;

import static java.util.Objects.requireNonNull;

import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongFunction;
import java.util.regex.Pattern;
import org.ofi4j.AtomicOperation;
import org.ofi4j.AtomicType;
import org.ofi4j.Capabilities;
import org.ofi4j.DomainOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.Guard;
import org.ofi4j.Limit;
import org.ofi4j.OperationKind;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/** The SPI's values as parts of a message. Each writer stands beside its reader. */
final class SpiCodec {
    /** The most entries in one reply. */
    static final int MAX_ENTRIES = 4096;

    private enum Status {
        DONE,
        REFUSED,
        WRONG_ARGUMENT,
        INTERRUPTED
    }

    private SpiCodec() {}

    static AgentMessage success() {
        return new AgentMessage().putEnum(Status.DONE);
    }

    static AgentMessage failure(Throwable thrown) {
        AgentMessage reply = new AgentMessage();
        String text = String.valueOf(thrown.getMessage());
        if (thrown instanceof InterruptedException) {
            return reply.putEnum(Status.INTERRUPTED);
        } else if (thrown instanceof IllegalArgumentException) {
            return reply.putEnum(Status.WRONG_ARGUMENT).putText(text);
        } else if (thrown instanceof FabricException refusal) {
            // The client's exception adds the code to the text again.
            String bare = text.replaceFirst(" \\(" + refusal.code() + "\\)$", "");
            return reply.putEnum(Status.REFUSED).putEnum(refusal.code()).putText(bare);
        }
        return reply.putEnum(Status.REFUSED).putEnum(ErrorCode.EOTHER).putText("the agent met " + thrown);
    }

    /** Throws what the agent's provider threw, or returns false if the call was interrupted. */
    static boolean check(AgentMessage reply) {
        return switch (reply.getEnum(Status.class)) {
            case DONE -> true;
            case INTERRUPTED -> false;
            case WRONG_ARGUMENT -> throw new IllegalArgumentException(reply.getText());
            case REFUSED -> throw new FabricException(reply.getEnum(ErrorCode.class), reply.getText());
        };
    }

    static AgentMessage put(AgentMessage to, DomainOptions options) {
        return to.putFlag(options.ordered())
                .putFlag(options.resourceManagement())
                .putFlag(options.unsafeAtomics())
                .putEnums(options.required());
    }

    static AgentMessage put(AgentMessage to, Capabilities capabilities) {
        for (Limit limit : Limit.values()) {
            to.putLong(capabilities.limit(limit));
        }
        return to.putText(capabilities.fabric())
                .putText(capabilities.version())
                .putText(capabilities.ioPath())
                .putEnums(capabilities.features())
                .putEnums(capabilities.guards())
                .putText(String.join(" ", capabilities.quirks()))
                .putFlag(capabilities.isTested());
    }

    static AgentMessage put(AgentMessage to, EndpointSettings settings) {
        return to.putInt(settings.transmitDepth)
                .putInt(settings.receiveDepth)
                .putInt(settings.rnrRetry)
                .putInt(settings.multiReceiveMinimum)
                .putFlag(settings.unsolicitedWriteReceive)
                .putFlag(settings.homogeneousPeers);
    }

    static AgentMessage put(AgentMessage to, Entry entry) {
        return to.putLong(entry.token)
                .putInt(entry.flags)
                .putLong(entry.length)
                .putLong(entry.offset)
                .putLong(entry.overflow)
                .putLong(entry.tag)
                .putInt(entry.data)
                .putInt(entry.source)
                .putEnum(entry.error)
                .putInt(entry.providerError);
    }

    static AgentMessage put(AgentMessage to, Request request) {
        to.putInt(request.segments);
        for (int i = 0; i < request.segments; i++) {
            to.putLong(((RemoteRegistration) requireNonNull(request.regions[i])).handle())
                    .putLong(request.offsets[i])
                    .putLong(request.lengths[i]);
        }
        return to.putLong(request.length)
                .putEnum(request.kind)
                .putInt(request.flags)
                .putLong(request.token)
                .putInt(request.peer)
                .putLong(request.tag)
                .putLong(request.ignore)
                .putInt(request.data)
                .putLong(request.key)
                .putLong(request.remoteAddress)
                .putEnum(request.atomicOperation)
                .putEnum(request.atomicType);
    }

    static DomainOptions domainOptions(AgentMessage from) {
        return new DomainOptions()
                .ordered(from.getFlag())
                .resourceManagement(from.getFlag())
                .unsafeAtomics(from.getFlag())
                .require(from.getEnums(Feature.class).toArray(new Feature[0]));
    }

    static Capabilities capabilities(AgentMessage from) {
        Map<Limit, Long> limits = new EnumMap<>(Limit.class);
        for (Limit limit : Limit.values()) {
            limits.put(limit, from.getLong());
        }
        return new Capabilities(
                from.getText(),
                from.getText(),
                from.getText(),
                from.getEnums(Feature.class),
                limits,
                from.getEnums(Guard.class),
                Pattern.compile(" ")
                        .splitAsStream(from.getText())
                        .filter(name -> !name.isEmpty())
                        .toList(),
                from.getFlag());
    }

    static EndpointSettings settings(AgentMessage from) {
        EndpointSettings settings = new EndpointSettings();
        settings.transmitDepth = from.getInt();
        settings.receiveDepth = from.getInt();
        settings.rnrRetry = from.getInt();
        settings.multiReceiveMinimum = from.getInt();
        settings.unsolicitedWriteReceive = from.getFlag();
        settings.homogeneousPeers = from.getFlag();
        return settings;
    }

    static Entry entry(AgentMessage from) {
        Entry entry = new Entry().reset(from.getLong());
        entry.flags = from.getInt();
        entry.length = from.getLong();
        entry.offset = from.getLong();
        entry.overflow = from.getLong();
        entry.tag = from.getLong();
        entry.data = from.getInt();
        entry.source = from.getInt();
        entry.error = from.getEnum(ErrorCode.class);
        entry.providerError = from.getInt();
        return entry;
    }

    /** Reads a request. A provider trusts its ranges, so each is checked against its region. */
    static Request request(AgentMessage from, LongFunction<ServedDomain.Registration> regions) {
        Request request = new Request();
        request.segments = Objects.checkIndex(from.getInt(), Request.MOST_SEGMENTS + 1);
        for (int i = 0; i < request.segments; i++) {
            ServedDomain.Registration registration = regions.apply(from.getLong());
            request.regions[i] = registration.region();
            request.offsets[i] = from.getLong();
            request.lengths[i] = from.getLong();
            Objects.checkFromIndexSize(request.offsets[i], request.lengths[i], registration.size());
        }
        request.length = from.getLong();
        request.kind = from.getEnum(OperationKind.class);
        request.flags = from.getInt();
        request.token = from.getLong();
        request.peer = from.getInt();
        request.tag = from.getLong();
        request.ignore = from.getLong();
        request.data = from.getInt();
        request.key = from.getLong();
        request.remoteAddress = from.getLong();
        request.atomicOperation = from.getEnum(AtomicOperation.class);
        request.atomicType = from.getEnum(AtomicType.class);
        return request;
    }
}
