package org.ofi4j.internal.core;

import java.io.Closeable;
import java.io.IOException;
import java.lang.ref.Cleaner;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.internal.Locks;
import org.ofi4j.internal.Log;
import org.ofi4j.internal.NodeList;
import org.ofi4j.internal.memory.Allocation;
import org.ofi4j.spi.ProviderCounter;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.ProviderQueue;

/**
 * What a domain holds outside the heap. If the program drops the domain without closing it, this reports the leak and
 * frees all of it. So it must not refer to the domain, or to anything that does. The domain's lock guards it.
 */
final class LeakTracker {
    private static final Cleaner CLEANER = Cleaner.create(task -> new Thread(task, "ofi4j-cleaner"));
    private static final int MAX_NAMED = 20;
    private static final Set<String> FACADES = Set.of("org.ofi4j.Domain", "org.ofi4j.Endpoint");

    private final ProviderDomain provider;
    private final Lock lock;
    private final String name;
    /** The provider's endpoints, queues and counters, and whatever is {@link Closeable}. */
    private final Map<Object, Tracked> resources = new LinkedHashMap<>();

    private final NodeList<Registrations> regions = new NodeList<>();
    private Cleaner.@Nullable Cleanable watch;
    private boolean closed;

    /** The lock that a resource needs for its close, and the line that names it in a report, or an empty one. */
    private record Tracked(Lock lock, String line) {}

    LeakTracker(ProviderDomain provider, String name) {
        this.provider = provider;
        this.name = name;
        lock = provider.lock();
    }

    /** Where the program called from, to append to an object's name. */
    static String caller() {
        return StackWalker.getInstance()
                .walk(frames -> frames.dropWhile(frame -> FACADES.contains(frame.getClassName())
                                || frame.getClassName().startsWith("org.ofi4j.internal."))
                        .findFirst())
                .map(frame -> ", made at " + frame)
                .orElse("");
    }

    /** Acts once the domain and all that it made are unreachable. */
    void watch(Object domain) {
        watch = CLEANER.register(domain, this::reclaim);
    }

    <T> T add(T resource, Lock itsLock, String line) {
        resources.put(resource, new Tracked(itsLock, line));
        return resource;
    }

    Registrations addRegion(long sizeBytes, String origin, @Nullable Allocation allocation) {
        return new Registrations(regions, sizeBytes, origin, allocation);
    }

    /** A line for each endpoint and each region that is open, oldest first. */
    List<String> unclosed() {
        return Stream.concat(
                        resources.values().stream().map(Tracked::line),
                        regions.toList().stream().map(Registrations::describe))
                .filter(line -> !line.isEmpty())
                .toList();
    }

    /** Closes a resource, and stops tracking it. The caller also holds the resource's lock. */
    void close(Object resource) {
        resources.remove(resource);
        if (resource instanceof ProviderEndpoint endpoint) {
            endpoint.close();
        } else if (resource instanceof ProviderQueue queue) {
            queue.close();
        } else if (resource instanceof ProviderCounter counter) {
            counter.close();
        } else {
            try {
                ((Closeable) resource).close();
            } catch (IOException e) {
                Log.API.write(System.Logger.Level.WARNING, "cannot close " + resource, e);
            }
        }
    }

    /** Closes what is left once all endpoints, queues and counters have closed, and then the device. */
    void close() {
        if (closed) {
            return;
        }
        closed = true;
        closeRegions();
        List.copyOf(resources.keySet()).forEach(this::close);
        provider.close();
        if (watch != null) {
            watch.clean(); // Otherwise the provider's buffers would outlive the domain by a collection.
        }
    }

    private void closeRegions() {
        for (Registrations region : regions.toList()) {
            region.tryClose(false);
            region.forget();
        }
    }

    private void reclaim() {
        if (Locks.call(lock, () -> closed)) {
            return;
        }
        Log.API.warn(Locks.call(lock, this::report));
        reclaimAll(ProviderEndpoint.class);
        Locks.run(lock, this::closeRegions);
        reclaimAll(ProviderQueue.class);
        reclaimAll(ProviderCounter.class);
        Locks.run(lock, this::close);
    }

    private void reclaimAll(Class<?> type) {
        Locks.call(lock, () -> new LinkedHashMap<>(resources)).forEach((resource, tracked) -> {
            if (type.isInstance(resource)) {
                Locks.run(tracked.lock, () -> Locks.run(lock, () -> close(resource)));
            }
        });
    }

    private String report() {
        List<String> lines = unclosed();
        return "LEAK: " + name + ", was dropped without close(), and is closed now."
                + (lines.isEmpty() ? "" : " These were open (DomainOptions.recordOrigins tells where each was made):")
                + lines.stream().limit(MAX_NAMED).map(line -> "\n  " + line).collect(Collectors.joining())
                + (lines.size() > MAX_NAMED ? "\n  and " + (lines.size() - MAX_NAMED) + " more" : "");
    }
}
