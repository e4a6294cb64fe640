package org.ofi4j;

import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.ofi4j.internal.guard.ForwardingEndpoint;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Memory;
import org.ofi4j.spi.Provider;
import org.ofi4j.spi.ProviderCounter;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.ProviderQueue;
import org.ofi4j.spi.ProviderRegion;
import org.ofi4j.spi.QueueLock;
import org.ofi4j.spi.Request;
import org.ofi4j.spi.Target;

/** A provider with a lock for each queue. Each operation succeeds at the next poll, and moves nothing. */
final class StubProvider implements Provider, ProviderDomain {
    static final CompletionListener IGNORE = new CompletionListener() {
        @Override
        public void onCompletion(Completion completion) {}

        @Override
        public void onError(Completion completion) {}
    };

    final Set<Integer> slots = ConcurrentHashMap.newKeySet();
    volatile Runnable inNextPost;

    private final Lock lock = new ReentrantLock();

    @Override
    public List<String> targets() {
        return List.of("stub:stub");
    }

    @Override
    public ProviderDomain open(Target target, DomainOptions options) {
        return this;
    }

    @Override
    public List<String> devices(Target target) {
        return List.of("stub");
    }

    @Override
    public Lock lock() {
        return lock;
    }

    @Override
    public Capabilities capabilities() {
        Map<Limit, Long> limits = Stream.of(Limit.values()).collect(Collectors.toMap(limit -> limit, limit -> 4096L));
        return new Capabilities("stub", "1", "", Set.of(), limits, Set.of(Guard.DEFER_LOCAL_CLOSE));
    }

    @Override
    public ProviderRegion register(Memory memory, Set<Access> rights) {
        record Registration(long key, long address, boolean tryClose) implements ProviderRegion {}
        return new Registration(1, 0, true);
    }

    @Override
    public ProviderQueue openQueue(int size, WaitObject waitObject) {
        return new Queue(new QueueLock(), new ArrayDeque<>());
    }

    @Override
    public ProviderCounter openCounter() {
        throw new UnsupportedOperationException();
    }

    @Override
    public ProviderEndpoint openEndpoint(
            ProviderQueue transmits,
            ProviderQueue receives,
            Map<OperationKind, ProviderCounter> counters,
            EndpointSettings settings) {
        return new ForwardingEndpoint(null) {
            @Override
            public byte[] address() {
                return new byte[] {1};
            }

            @Override
            public int insert(byte[] address) {
                return 0;
            }

            @Override
            public boolean post(Request request) {
                Runnable hook = inNextPost;
                inNextPost = null;
                if (hook != null) {
                    hook.run();
                }
                slots.add(Request.slot(request.token));
                return ((Queue) (request.kind.isTransmit() ? transmits : receives)).tokens.add(request.token);
            }

            @Override
            public void explain(ObjLongConsumer<WaitCause> causes) {}

            @Override
            public void close() {}
        };
    }

    @Override
    public void close() {}

    private static final class Queue implements ProviderQueue {
        final QueueLock lock;
        final ArrayDeque<Long> tokens;

        Queue(QueueLock lock, ArrayDeque<Long> tokens) {
            this.lock = lock;
            this.tokens = tokens;
        }

        @Override
        public QueueLock ownLock() {
            return lock;
        }

        @Override
        public int poll(Consumer<Entry> sink, int limit) {
            int given = 0;
            for (; given < limit && !tokens.isEmpty(); given++) {
                sink.accept(new Entry().reset(tokens.remove()));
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
    }
}
