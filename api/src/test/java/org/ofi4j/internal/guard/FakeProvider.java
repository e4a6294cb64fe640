package org.ofi4j.internal.guard;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.function.Consumer;
import org.ofi4j.Access;
import org.ofi4j.Capabilities;
import org.ofi4j.OperationKind;
import org.ofi4j.WaitObject;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Memory;
import org.ofi4j.spi.ProviderCounter;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.ProviderQueue;
import org.ofi4j.spi.ProviderRegion;
import org.ofi4j.spi.Request;

/** A provider that notes what reaches it, and gives the entries that a test puts in. */
final class FakeProvider implements ProviderDomain {
    final List<String> calls = new ArrayList<>();
    final Set<ProviderRegion> registered = new HashSet<>();
    final ArrayDeque<Entry> entries = new ArrayDeque<>();

    @Override
    public ProviderRegion register(Memory memory, Set<Access> rights) {
        ProviderRegion region = new ProviderRegion() {
            @Override
            public long key() {
                return 1;
            }

            @Override
            public long address() {
                return 0;
            }

            @Override
            public boolean tryClose() {
                if (!registered.remove(this)) {
                    throw new AssertionError("a registration was closed twice");
                }
                return true;
            }
        };
        registered.add(region);
        return region;
    }

    @Override
    public ProviderEndpoint openEndpoint(
            ProviderQueue transmits,
            ProviderQueue receives,
            Map<OperationKind, ProviderCounter> counters,
            EndpointSettings settings) {
        return new ForwardingEndpoint(null) {
            @Override
            public boolean post(Request request) {
                if (!registered.contains(request.regions[0])) {
                    throw new AssertionError("a request names a region that is not the provider's");
                }
                return calls.add(request.kind + " " + request.token);
            }

            @Override
            public void remove(int index) {
                calls.add("remove " + index);
            }

            @Override
            public void cancel(long token) {
                calls.add("cancel " + token);
            }

            @Override
            public void flush() {}

            @Override
            public void close() {}
        };
    }

    @Override
    public ProviderQueue openQueue(int size, WaitObject waitObject) {
        return new ProviderQueue() {
            @Override
            public int poll(Consumer<Entry> sink, int limit) {
                int given = 0;
                for (; given < limit && !entries.isEmpty(); given++) {
                    sink.accept(entries.removeFirst());
                }
                return given;
            }

            @Override
            public boolean await(Consumer<Entry> sink, int limit, long nanos) {
                poll(sink, limit);
                return false;
            }

            @Override
            public void signal() {}

            @Override
            public void wake() {}

            @Override
            public boolean hasDescriptor() {
                return false;
            }

            @Override
            public void close() {}
        };
    }

    @Override
    public Lock lock() {
        throw new UnsupportedOperationException();
    }

    @Override
    public Capabilities capabilities() {
        throw new UnsupportedOperationException();
    }

    @Override
    public ProviderCounter openCounter() {
        throw new UnsupportedOperationException();
    }

    @Override
    public void close() {}
}
