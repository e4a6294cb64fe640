package org.ofi4j;

import java.io.Closeable;
import java.io.IOException;
import java.lang.ref.Cleaner;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.internal.Log;
import org.ofi4j.spi.ProviderCounter;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.ProviderQueue;
import org.ofi4j.spi.ProviderRegion;

/**
 * What a domain holds outside the heap. If the program drops the domain without closing it, this reports the leak and
 * frees all of it. So it must not refer to the domain, or to an object of the API that does. The domain's lock guards
 * it.
 */
final class Remains {
    private static final Cleaner CLEANER = Cleaner.create(task -> new Thread(task, "ofi4j-cleaner"));
    private static final int MOST_NAMED = 20;

    private final ProviderDomain provider;
    private final String name;
    /** Each part, with the line that names it in the report, or an empty one. */
    private final Map<Object, String> parts = new LinkedHashMap<>();

    private final Roster<Keys> regions = new Roster<>();
    private Cleaner.@Nullable Cleanable watch;
    private boolean closed;

    /** The registrations that a region still has, and its use of the memory, which ends with the last of them. */
    final class Keys {
        private final Roster.Place<Keys> place = regions.add(this);
        private final long size;
        private final String origin;
        private @Nullable Allocation allocation;
        private boolean closedByProgram;
        private @Nullable ProviderRegion local;
        private @Nullable ProviderRegion remote;

        private Keys(long size, String origin, @Nullable Allocation allocation) {
            this.allocation = allocation;
            this.size = size;
            this.origin = origin;
        }

        void noteClose() {
            closedByProgram = true;
        }

        void update(@Nullable ProviderRegion ofOwner, @Nullable ProviderRegion ofPeers) {
            local = ofOwner;
            remote = ofPeers;
            if (local == null && remote == null) {
                place.leave();
                if (allocation != null) {
                    allocation.release();
                    allocation = null;
                }
            }
        }

        private void close() {
            Stream.of(remote, local).filter(Objects::nonNull).forEach(ProviderRegion::tryClose);
            update(null, null);
        }

        private String line() {
            return closedByProgram ? "" : "a region of " + size + " bytes" + origin;
        }
    }

    Remains(ProviderDomain provider, String name) {
        this.provider = provider;
        this.name = name;
    }

    /** Acts once the domain and all that it made are unreachable. */
    void watch(Domain domain) {
        watch = CLEANER.register(domain, this::reclaim);
    }

    /** Notes a provider's endpoint, queue or counter, or a channel. */
    <T> T add(T part, String line) {
        parts.put(part, line);
        return part;
    }

    Keys addRegion(long size, String origin, @Nullable Allocation allocation) {
        return new Keys(size, origin, allocation);
    }

    void remove(Object part) {
        parts.remove(part);
    }

    void close(Closeable channel) {
        remove(channel);
        closeChannel(channel);
    }

    /** Closes what is left, and the device. */
    void close() {
        closed = true;
        closeAll(ProviderEndpoint.class, ProviderEndpoint::close);
        regions.toList().forEach(Keys::close);
        closeAll(ProviderQueue.class, ProviderQueue::close);
        closeAll(ProviderCounter.class, ProviderCounter::close);
        closeAll(Closeable.class, Remains::closeChannel);
        parts.clear();
        provider.close();
        if (watch != null) {
            watch.clean(); // Otherwise the provider's buffers would outlive the domain by a collection.
        }
    }

    private <T> void closeAll(Class<T> type, Consumer<T> close) {
        parts.keySet().stream().filter(type::isInstance).map(type::cast).forEach(close);
    }

    private static void closeChannel(Closeable channel) {
        try {
            channel.close();
        } catch (IOException e) {
            Log.write(System.Logger.Level.WARNING, "cannot close a queue's descriptor", e);
        }
    }

    private void reclaim() {
        provider.lock().lock();
        try {
            if (!closed) {
                Log.write(System.Logger.Level.WARNING, report(), null);
                close();
            }
        } finally {
            provider.lock().unlock();
        }
    }

    private String report() {
        List<String> lines = Stream.concat(
                        parts.values().stream(), regions.toList().stream().map(Keys::line))
                .filter(line -> !line.isEmpty())
                .toList();
        return "LEAK: " + name + ", was dropped without close(), and is closed now."
                + (lines.isEmpty() ? "" : " These were open (DomainOptions.recordOrigins tells where each was made):")
                + lines.stream().limit(MOST_NAMED).map(line -> "\n  " + line).collect(Collectors.joining())
                + (lines.size() > MOST_NAMED ? "\n  and " + (lines.size() - MOST_NAMED) + " more" : "");
    }
}
