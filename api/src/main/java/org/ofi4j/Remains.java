package org.ofi4j;

import java.io.Closeable;
import java.io.IOException;
import java.lang.ref.Cleaner;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.ofi4j.spi.ProviderCounter;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.ProviderQueue;
import org.ofi4j.spi.ProviderRegion;

/**
 * What a domain holds outside the heap. If the program drops the domain without closing it, this reports the leak and
 * frees all of it. So it must not refer to the domain, or to an object of the API that does. The domain's lock guards it.
 */
final class Remains {
    private static final System.Logger LOG = System.getLogger("org.ofi4j");
    private static final Cleaner CLEANER = Cleaner.create(task -> new Thread(task, "ofi4j-cleaner"));
    private static final int MOST_NAMED = 20;

    private final ProviderDomain provider;
    private final String name;
    /** Each part, with the line that names it in the report, or an empty one. */
    private final Map<Object, String> parts = new LinkedHashMap<>();

    private boolean closed;

    Remains(ProviderDomain provider, String name) {
        this.provider = provider;
        this.name = name;
    }

    /** Acts once the domain and all that it made are unreachable. */
    void watch(Domain domain) {
        CLEANER.register(domain, this::reclaim);
    }

    /** Notes a provider's endpoint, registration, queue or counter, or a channel. */
    <T> T add(T part, String line) {
        parts.put(part, line);
        return part;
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
        closeAll(ProviderRegion.class, ProviderRegion::tryClose);
        closeAll(ProviderQueue.class, ProviderQueue::close);
        closeAll(ProviderCounter.class, ProviderCounter::close);
        closeAll(Closeable.class, Remains::closeChannel);
        parts.clear();
        provider.close();
    }

    private <T> void closeAll(Class<T> type, Consumer<T> close) {
        parts.keySet().stream().filter(type::isInstance).map(type::cast).forEach(close);
    }

    private static void closeChannel(Closeable channel) {
        try {
            channel.close();
        } catch (IOException e) {
            LOG.log(System.Logger.Level.WARNING, "cannot close a queue's descriptor", e);
        }
    }

    private void reclaim() {
        provider.lock().lock();
        try {
            if (!closed) {
                LOG.log(System.Logger.Level.WARNING, report());
                close();
            }
        } finally {
            provider.lock().unlock();
        }
    }

    private String report() {
        List<String> lines =
                parts.values().stream().filter(line -> !line.isEmpty()).toList();
        return "LEAK: " + name + ", was dropped without close(), and is closed now."
                + (lines.isEmpty() ? "" : " These were open (DomainOptions.recordOrigins tells where each was made):")
                + lines.stream().limit(MOST_NAMED).map(line -> "\n  " + line).collect(Collectors.joining())
                + (lines.size() > MOST_NAMED ? "\n  and " + (lines.size() - MOST_NAMED) + " more" : "");
    }
}
