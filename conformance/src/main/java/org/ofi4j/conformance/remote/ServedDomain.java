package org.ofi4j.conformance.remote;

import java.nio.ByteBuffer;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Access;
import org.ofi4j.AtomicOperation;
import org.ofi4j.AtomicType;
import org.ofi4j.ErrorCode;
import org.ofi4j.OperationKind;
import org.ofi4j.WaitObject;
import org.ofi4j.spi.DeviceControl;
import org.ofi4j.spi.Memory;
import org.ofi4j.spi.ProviderCounter;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.ProviderQueue;
import org.ofi4j.spi.ProviderRegion;

/** Makes a client's calls on one provider's domain, each under that domain's lock. */
final class ServedDomain {
    private final AgentSession session;
    private final ProviderDomain provider;
    private final Lock lock;

    /** A provider's region, and the size that requests are checked against. */
    record Registration(ProviderRegion region, long size) {}

    ServedDomain(AgentSession session, ProviderDomain provider) {
        this.session = session;
        this.provider = provider;
        lock = provider.lock();
    }

    @Nullable
    DeviceControl control() {
        lock.lock();
        try {
            return provider.extension(DeviceControl.class);
        } finally {
            lock.unlock();
        }
    }

    /** A client waits without its lock, so a close can overtake the wait. It then ends as a close would end it. */
    static void answerForClosed(AgentCall call, AgentMessage reply) {
        switch (call) {
            case AWAIT_QUEUE -> reply.putFlag(false);
            case AWAIT_COUNTER -> reply.putEnum(ErrorCode.ETIMEDOUT);
            default -> throw new IllegalArgumentException(call + " names nothing that is open at the agent");
        }
    }

    void perform(AgentCall call, long handle, AgentMessage request, AgentMessage reply) throws InterruptedException {
        lock.lock();
        try {
            if (!session.holds(handle)) {
                answerForClosed(call, reply);
                return;
            }
            switch (call) {
                case CLOSE -> close(handle);
                case CLOSE_REGION -> reply.putFlag(closeRegion(handle));
                case POLL, AWAIT_QUEUE, SIGNAL, WAKE -> onQueue(call, get(handle, ServedQueue.class), request, reply);
                case READ_COUNTER, ADD_COUNTER, SET_COUNTER, AWAIT_COUNTER ->
                    onCounter(call, get(handle, ProviderCounter.class), request, reply);
                case INSERT, REMOVE, POST, FLUSH, CANCEL ->
                    onEndpoint(call, get(handle, ProviderEndpoint.class), request, reply);
                default -> onDomain(call, request, reply);
            }
        } finally {
            lock.unlock();
        }
    }

    private <T> T get(long handle, Class<T> type) {
        return session.get(this, handle, type);
    }

    private void onDomain(AgentCall call, AgentMessage request, AgentMessage reply) {
        session.requireRoom();
        switch (call) {
            case REGISTER -> {
                ByteBuffer bytes = AgentSession.range(
                        session.get(null, request.getLong(), Memory.class), request.getLong(), request.getLong());
                Memory memory = Memory.of(request.getFlag() ? bytes.asReadOnlyBuffer() : bytes);
                ProviderRegion region = provider.register(memory, request.getEnums(Access.class));
                reply.putLong(session.keep(this, new Registration(region, memory.size())))
                        .putLong(region.key())
                        .putLong(region.address());
            }
            case OPEN_QUEUE -> {
                ProviderQueue queue = provider.openQueue(request.getInt(), request.getEnum(WaitObject.class));
                reply.putLong(session.keep(this, new ServedQueue(queue))).putFlag(queue.hasDescriptor());
            }
            case OPEN_COUNTER -> reply.putLong(session.keep(this, provider.openCounter()));
            case OPEN_ENDPOINT -> {
                Map<OperationKind, ProviderCounter> counters = new EnumMap<>(OperationKind.class);
                for (int left = request.getInt(); left > 0; left--) {
                    counters.put(request.getEnum(OperationKind.class), get(request.getLong(), ProviderCounter.class));
                }
                ProviderEndpoint endpoint = provider.openEndpoint(
                        get(request.getLong(), ServedQueue.class).provider,
                        get(request.getLong(), ServedQueue.class).provider,
                        counters,
                        SpiCodec.settings(request));
                reply.putLong(session.keep(this, endpoint)).putBytes(ByteBuffer.wrap(endpoint.address()));
            }
            case ATOMIC_LIMIT ->
                reply.putInt(provider.atomicLimit(
                        request.getEnum(AtomicOperation.class), request.getEnum(AtomicType.class)));
            default -> throw new IllegalArgumentException(call + " is not a call on a domain");
        }
    }

    private void onQueue(AgentCall call, ServedQueue queue, AgentMessage request, AgentMessage reply)
            throws InterruptedException {
        switch (call) {
            case POLL -> queue.poll(request.getInt(), request.getFlag(), reply);
            case SIGNAL -> queue.provider.signal();
            case WAKE -> queue.wake();
            default -> {
                int limit = request.getInt();
                long wakes = request.getLong();
                reply.putFlag(session.interruptibly(request, nanos -> queue.await(limit, wakes, nanos)));
            }
        }
    }

    private void onCounter(AgentCall call, ProviderCounter counter, AgentMessage request, AgentMessage reply)
            throws InterruptedException {
        switch (call) {
            case READ_COUNTER -> reply.putLong(counter.read(request.getFlag()));
            case ADD_COUNTER -> counter.add(request.getFlag(), request.getLong());
            case SET_COUNTER -> counter.set(request.getFlag(), request.getLong());
            default -> {
                long threshold = request.getLong();
                long failures = request.getLong();
                reply.putEnum(session.interruptibly(request, nanos -> counter.await(threshold, failures, nanos)));
            }
        }
    }

    private void onEndpoint(AgentCall call, ProviderEndpoint endpoint, AgentMessage request, AgentMessage reply) {
        switch (call) {
            case INSERT -> reply.putInt(endpoint.insert(request.getBytes()));
            case REMOVE -> endpoint.remove(request.getInt());
            case POST -> reply.putFlag(endpoint.post(SpiCodec.request(request, at -> get(at, Registration.class))));
            case FLUSH -> endpoint.flush();
            default -> endpoint.cancel(request.getLong());
        }
    }

    private boolean closeRegion(long handle) {
        boolean closed = get(handle, Registration.class).region.tryClose();
        if (closed) {
            session.forget(handle);
        }
        return closed;
    }

    private void close(long handle) {
        Object object = get(handle, Object.class);
        session.forget(handle);
        if (object instanceof ProviderEndpoint endpoint) {
            endpoint.close();
        } else if (object instanceof Registration registration) {
            registration.region.tryClose();
        } else if (object instanceof ServedQueue queue) {
            queue.provider.close();
        } else if (object instanceof ProviderCounter counter) {
            counter.close();
        } else {
            for (Class<?> type :
                    List.of(ProviderEndpoint.class, Registration.class, ServedQueue.class, ProviderCounter.class)) {
                session.handlesOf(this, type).forEach(this::close);
            }
            provider.close();
        }
    }

    /** Closes the domain and all that is left in it, in the order that the SPI promises. */
    void close() {
        lock.lock();
        try {
            session.handlesOf(this, ProviderDomain.class).forEach(this::close);
        } finally {
            lock.unlock();
        }
    }
}
