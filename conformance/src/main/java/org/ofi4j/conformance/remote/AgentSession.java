package org.ofi4j.conformance.remote;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.ofi4j.DomainOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.spi.DeviceControl;
import org.ofi4j.spi.Memory;
import org.ofi4j.spi.Provider;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.Target;

/** What one client has open at the agent. Threads: one for each of its connections. */
final class AgentSession {
    private static final int MAX_OBJECTS = 1 << 17;

    private final ServedTargets targets;
    private final Map<Long, Held> objects = new ConcurrentHashMap<>();
    private final Map<Long, Thread> waiters = new HashMap<>();
    private final Map<Long, DeviceControl> controls = new ConcurrentHashMap<>();
    private final AtomicLong handles = new AtomicLong();
    private final Supplier<List<String>> lastCrash;
    private volatile @Nullable AgentCall finalCall;
    private boolean closed;

    /** An object and the domain whose lock guards it. Memory has none. */
    private record Held(@Nullable ServedDomain domain, Object object) {}

    /** A call that sleeps. */
    interface Wait<T> {
        T run(long nanos) throws InterruptedException;
    }

    AgentSession(ServedTargets targets, Supplier<List<String>> lastCrash) {
        this.lastCrash = lastCrash;
        this.targets = targets;
    }

    static void requireServable(long size) {
        if (size < 1 || size > Memory.STRIDE) {
            throw new FabricException(ErrorCode.ENOMEM, "an agent's region holds 1 byte to 1 GiB, not " + size);
        }
    }

    /** Makes a call, and returns its results or what it threw. */
    AgentMessage answer(AgentMessage request) {
        try {
            AgentMessage reply = SpiCodec.success();
            perform(request.getEnum(AgentCall.class), request, reply);
            return reply;
        } catch (RuntimeException | InterruptedException | AssertionError | LinkageError e) {
            return SpiCodec.failure(e);
        }
    }

    private void perform(AgentCall call, AgentMessage request, AgentMessage reply) throws InterruptedException {
        switch (call) {
            case TARGETS -> reply.putTexts(targets.names());
            case SERVED -> reply.putTexts(targets.served());
            case DEVICES -> {
                Target target = targets.complete(request.getText());
                reply.putTexts(Provider.find(target).devices(target));
            }
            case FINISH, ABANDON -> finalCall = call;
            case LAST_CRASH -> reply.putTexts(lastCrash.get());
            case INTERRUPT -> interrupt(request.getLong());
            case ALLOCATE -> {
                long size = request.getLong();
                requireServable(size);
                reply.putLong(keep(null, Memory.allocate(size)));
            }
            case PUSH -> {
                Memory memory = get(null, request.getLong(), Memory.class);
                long offset = request.getLong();
                byte[] bytes = request.getBytes();
                range(memory, offset, bytes.length).put(bytes);
            }
            case PULL ->
                reply.putBytes(range(
                        get(null, request.getLong(), Memory.class),
                        request.getLong(),
                        Math.min(request.getInt(), AgentMessage.CHUNK_BYTES)));
            case FREE -> {
                for (int left = request.getInt(); left > 0; left--) {
                    long handle = request.getLong();
                    get(null, handle, Memory.class);
                    forget(handle);
                }
            }
            case OPEN_DOMAIN -> open(targets.complete(request.getText()), SpiCodec.domainOptions(request), reply);
            case HOLD, RELEASE, TIMEOUT, KILL -> control(call, request);
            case SILENCE -> {
                DeviceControl control = controls.get(request.getLong());
                reply.putFlag(control != null && control.trySilence());
            }
            default -> {
                long handle = request.getLong();
                Held held = objects.get(handle);
                if (held != null && held.domain != null) {
                    held.domain.perform(call, handle, request, reply);
                } else {
                    ServedDomain.answerForClosed(call, reply);
                }
            }
        }
    }

    private synchronized void open(Target target, DomainOptions options, AgentMessage reply) {
        if (closed) {
            throw new IllegalStateException("the session has ended");
        }
        requireRoom();
        ProviderDomain provider = Provider.find(target).open(target, options);
        ServedDomain domain = new ServedDomain(this, provider);
        long handle = keep(domain, provider);
        DeviceControl control = domain.control();
        if (control != null) {
            controls.put(handle, control);
        }
        SpiCodec.put(reply.putLong(handle).putFlag(control != null), provider.capabilities());
    }

    private void control(AgentCall call, AgentMessage request) {
        DeviceControl control = controls.get(request.getLong());
        if (control != null) {
            switch (call) {
                case HOLD -> control.hold();
                case RELEASE -> control.release();
                case KILL -> control.kill();
                default -> control.timeout(Duration.ofSeconds(request.getLong(), request.getInt()));
            }
        }
    }

    static ByteBuffer range(Memory memory, long offset, long length) {
        Objects.checkFromIndexSize(offset, length, memory.size());
        return memory.view(offset, (int) length);
    }

    void requireRoom() {
        if (objects.size() >= MAX_OBJECTS) {
            throw new FabricException(ErrorCode.ENOMEM, "an agent holds at most " + MAX_OBJECTS + " objects");
        }
    }

    long keep(@Nullable ServedDomain domain, Object object) {
        if (domain == null) {
            requireRoom();
        }
        long handle = handles.incrementAndGet();
        objects.put(handle, new Held(domain, object));
        return handle;
    }

    boolean holds(long handle) {
        return objects.containsKey(handle);
    }

    <T> T get(@Nullable ServedDomain domain, long handle, Class<T> type) {
        Held held = objects.get(handle);
        if (held == null || held.domain != domain || !type.isInstance(held.object)) {
            throw new IllegalArgumentException("the agent has no " + type.getSimpleName() + " numbered " + handle);
        }
        return type.cast(held.object);
    }

    void forget(long handle) {
        objects.remove(handle);
        controls.remove(handle);
    }

    /** The handles of a domain's objects of one type. */
    List<Long> handlesOf(ServedDomain domain, Class<?> type) {
        return objects.entrySet().stream()
                .filter(entry -> entry.getValue().domain == domain && type.isInstance(entry.getValue().object))
                .map(Map.Entry::getKey)
                .toList();
    }

    /** Runs a wait, whose timeout and number end the request, so that the client can interrupt it. */
    <T> T interruptibly(AgentMessage request, Wait<T> wait) throws InterruptedException {
        long nanos = request.getLong();
        long number = request.getLong();
        synchronized (waiters) {
            waiters.put(number, Thread.currentThread());
        }
        try {
            return wait.run(nanos);
        } finally {
            synchronized (waiters) {
                waiters.remove(number);
                Thread.interrupted();
            }
        }
    }

    private void interrupt(long number) {
        synchronized (waiters) {
            Thread waiter = waiters.get(number);
            if (waiter != null) {
                waiter.interrupt();
            }
        }
    }

    /** The call by which the client ended the whole agent, or null. */
    @Nullable
    AgentCall finalCall() {
        return finalCall;
    }

    /** Closes what the client left open. */
    synchronized void close() {
        closed = true;
        for (Held held : objects.values()) {
            if (held.domain != null && held.object instanceof ProviderDomain) {
                held.domain.close();
            }
        }
        objects.clear();
    }
}
