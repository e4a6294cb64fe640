package org.ofi4j.conformance.remote;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.conformance.remote.AgentCalls.MemoryCalls;
import org.ofi4j.conformance.remote.AgentMessage.Status;
import org.ofi4j.spi.DeviceControl;
import org.ofi4j.spi.Memory;
import org.ofi4j.spi.Provider;
import org.ofi4j.spi.Request;
import org.ofi4j.spi.Target;

/** What one client has open at the agent. Threads: one for each of its connections. */
final class AgentSession implements AgentCalls {
    private static final int MAX_OBJECTS = 1 << 17;

    /** Those that are open. */
    final Set<ServedDomain> domains = ConcurrentHashMap.newKeySet();

    private final ServedTargets targets;
    private final Supplier<List<String>> lastCrash;
    private final Runnable finish;
    private final Map<Long, Held> objects = new ConcurrentHashMap<>(Map.of(0L, new Held(null, AgentCalls.class, this)));
    private final Map<Long, Thread> waiters = new HashMap<>();
    private final AtomicLong handles = new AtomicLong();
    private boolean closed;

    /** An object, the interface through which the client may call it, and its domain. Memory has none. */
    private record Held(@Nullable ServedDomain domain, Class<?> type, Object object) {}

    record ServedMemory(Memory memory) implements MemoryCalls {
        ByteBuffer range(long offset, long length) {
            Objects.checkFromIndexSize(offset, length, memory.size());
            return memory.view(offset, (int) length);
        }

        @Override
        public void write(long offset, byte[] bytes) {
            range(offset, bytes.length).put(bytes);
        }

        @Override
        public byte[] read(long offset, int length) {
            byte[] bytes = new byte[Math.min(length, AgentMessage.CHUNK_BYTES)];
            range(offset, bytes.length).get(bytes);
            return bytes;
        }

        @Override
        public void close() {}
    }

    AgentSession(ServedTargets targets, Supplier<List<String>> lastCrash, Runnable finish) {
        this.targets = targets;
        this.lastCrash = lastCrash;
        this.finish = finish;
    }

    static void requireServable(long size) {
        if (size < 1 || size > Memory.STRIDE) {
            throw new FabricException(ErrorCode.ENOMEM, "an agent's region holds 1 byte to 1 GiB, not " + size);
        }
    }

    /** Makes a call under the lock of its object's domain, and returns its result or what it threw. */
    AgentMessage answer(AgentMessage request) {
        AgentMessage reply = new AgentMessage();
        try {
            long handle = request.get(long.class);
            Held held = objects.get(handle);
            if (held == null) {
                return reply.put(Status.CLOSED);
            }
            Lock lock =
                    held.domain == null || held.type == DeviceControl.class ? new ReentrantLock() : held.domain.lock;
            lock.lock();
            try {
                return objects.containsKey(handle) ? new Call(handle, held).perform(request) : reply.put(Status.CLOSED);
            } finally {
                lock.unlock();
            }
        } catch (ReflectiveOperationException | RuntimeException e) {
            Throwable thrown = e instanceof InvocationTargetException ? requireNonNull(e.getCause()) : e;
            String text = String.valueOf(thrown.getMessage());
            if (thrown instanceof InterruptedException) {
                return reply.put(Status.INTERRUPTED);
            } else if (thrown instanceof IllegalArgumentException) {
                return reply.put(Status.WRONG_ARGUMENT).put(text);
            } else if (thrown instanceof FabricException refusal) {
                // The client's exception adds the code to the text again.
                String bare = text.replaceFirst(" \\(" + refusal.code() + "\\)$", "");
                return reply.put(Status.REFUSED).put(refusal.code()).put(bare);
            }
            return reply.put(Status.REFUSED).put(ErrorCode.EOTHER).put("the agent met " + thrown);
        }
    }

    /** One call on one object. Its arguments may name memory, and the objects of the same domain. */
    private final class Call implements AgentCodec {
        private final long handle;
        private final Held held;

        Call(long handle, Held held) {
            this.handle = handle;
            this.held = held;
        }

        AgentMessage perform(AgentMessage request) throws ReflectiveOperationException {
            String name = request.get(String.class);
            long number = request.get(long.class);
            Method method = Stream.of(held.type.getDeclaredMethods())
                    .filter(each -> each.getName().equals(name) && !Modifier.isStatic(each.getModifiers()))
                    .findAny()
                    .orElseThrow(
                            () -> new IllegalArgumentException(held.type.getSimpleName() + " has no call " + name));
            @Nullable Object[] arguments = new Object[method.getParameterCount()];
            for (int i = 0; i < arguments.length; i++) {
                arguments[i] = read(request, method.getGenericParameterTypes()[i]);
                if (arguments[i] instanceof Request post) {
                    requireNonNull(held.domain).checkRanges(post);
                }
            }
            if (method.getGenericReturnType() instanceof Class<?> type
                    && type.isInterface()
                    && objects.size() >= MAX_OBJECTS) {
                throw new FabricException(ErrorCode.ENOMEM, "an agent holds at most " + MAX_OBJECTS + " objects");
            }
            Object result = interruptibly(number, method, arguments);
            if (name.equals("close") || (name.equals("tryClose") && Boolean.TRUE.equals(result))) {
                objects.remove(handle);
            }
            AgentMessage reply = new AgentMessage().put(Status.DONE);
            write(reply, method.getGenericReturnType(), result);
            return reply;
        }

        private @Nullable Object interruptibly(long number, Method method, @Nullable Object[] arguments)
                throws ReflectiveOperationException {
            synchronized (waiters) {
                waiters.put(number, Thread.currentThread());
            }
            try {
                return method.invoke(held.object, arguments);
            } finally {
                synchronized (waiters) {
                    waiters.remove(number);
                    Thread.interrupted();
                }
            }
        }

        @Override
        public long handleOf(Object object, Class<?> type) {
            long fresh = handles.incrementAndGet();
            objects.put(fresh, new Held(object instanceof ServedDomain domain ? domain : held.domain, type, object));
            return fresh;
        }

        @Override
        public Object objectOf(long other, Class<?> type) {
            Held found = objects.get(other);
            if (found == null || found.type != type || (found.domain != null && found.domain != held.domain)) {
                throw new IllegalArgumentException("the agent has no " + type.getSimpleName() + " numbered " + other);
            }
            return found.object;
        }
    }

    @Override
    public List<String> targets() {
        return served().isEmpty()
                ? Domain.targets()
                : served().stream().map(text -> Target.parse(text).name()).toList();
    }

    @Override
    public List<String> served() {
        return targets.served();
    }

    @Override
    public List<String> devices(String asked) {
        Target target = targets.complete(asked);
        return Provider.find(target).devices(target);
    }

    @Override
    public List<String> lastCrash() {
        return lastCrash.get();
    }

    @Override
    public void finish() {
        finish.run();
    }

    @Override
    public void abandon() {
        Runtime.getRuntime().halt(AgentServer.ABANDONED);
    }

    @Override
    public void interrupt(long call) {
        synchronized (waiters) {
            Optional.ofNullable(waiters.get(call)).ifPresent(Thread::interrupt);
        }
    }

    @Override
    public MemoryCalls allocate(long sizeBytes) {
        requireServable(sizeBytes);
        return new ServedMemory(Memory.allocate(sizeBytes));
    }

    @Override
    public synchronized DomainCalls open(
            String asked, boolean ordered, boolean retries, boolean unsafeAtomics, Set<Feature> required) {
        if (closed) {
            throw new IllegalStateException("the session has ended");
        }
        Target target = targets.complete(asked);
        DomainOptions options =
                new DomainOptions().ordered(ordered).resourceManagement(retries).unsafeAtomics(unsafeAtomics);
        required.forEach(options::require);
        ServedDomain domain = new ServedDomain(this, Provider.find(target).open(target, options));
        domains.add(domain);
        return domain;
    }

    /** Takes a domain's objects of one type out of the client's reach, and returns them. */
    <T> List<T> remove(ServedDomain domain, Class<T> type) {
        List<T> removed = new ArrayList<>();
        objects.values()
                .removeIf(held -> held.domain == domain && held.type == type && removed.add(type.cast(held.object)));
        return removed;
    }

    /** Closes what the client left open. */
    synchronized void close() {
        closed = true;
        domains.forEach(ServedDomain::close);
        objects.clear();
    }
}
