package org.ofi4j.conformance.faulty;

import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.ofi4j.Access;
import org.ofi4j.Capabilities;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.OperationKind;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/** Bugs in capabilities, lifetimes, addresses and registrations. */
final class ObjectBugs {
    private ObjectBugs() {}

    @Bug(rule = "INFO-2", fabric = "efa-direct", symptom = "ORDERED_SENDS")
    static final class PromisesOrder extends Fault {
        @Override
        protected Capabilities capabilities(Capabilities real) {
            Set<Feature> features = EnumSet.copyOf(real.features());
            features.add(Feature.ORDERED_SENDS);
            Map<Limit, Long> limits = Stream.of(Limit.values()).collect(Collectors.toMap(key -> key, real::limit));
            return new Capabilities(real.fabric(), real.version(), real.ioPath(), features, limits, real.guards());
        }
    }

    @Bug(rule = "LIFE-1", symptom = "released")
    static final class NeverReleasesAnExportedRegion extends Fault {
        @Override
        boolean closeRegion(FaultyRegion region) {
            return region.rights().isEmpty() && region.real().tryClose();
        }
    }

    @Bug(rule = "AV-1", symptom = "expected an entry")
    static final class KnowsOnePeerOnly extends Fault {
        @Override
        boolean post(FaultyEndpoint endpoint, Request request) {
            request.peer = Math.min(request.peer, 0);
            return endpoint.forward(request);
        }
    }

    @Bug(rule = "MR-4", symptom = "expected an error")
    static final class KeepsAClosedKeyValid extends Fault {
        @Override
        boolean closeRegion(FaultyRegion region) {
            return !region.rights().isEmpty() || region.real().tryClose();
        }
    }

    @Bug(rule = "RMA-5", symptom = "expected an error")
    static final class GrantsEveryRight extends Fault {
        @Override
        Set<Access> rights(Set<Access> asked) {
            return EnumSet.allOf(Access.class);
        }
    }

    /** As pages that are not kept from a child: after a fork, the device still sees the old copy. */
    @Bug(rule = "FORK-2", symptom = "expected byte")
    static final class LosesItsPagesToAChild extends Fault {
        private final Set<ProcessHandle> before =
                ProcessHandle.current().children().collect(Collectors.toSet());

        @Override
        void deliver(Entry entry, Request request, Consumer<Entry> sink) {
            if (request != null
                    && request.kind == OperationKind.READ
                    && ProcessHandle.current().children().anyMatch(child -> !before.contains(child))) {
                bytesOf(request).put(new byte[bytesOf(request).remaining()]);
            }
            sink.accept(entry);
        }
    }
}
