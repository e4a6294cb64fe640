package org.ofi4j.netty;

import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.netty.channel.SingleThreadEventLoop;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.ofi4j.Domain;
import org.ofi4j.FabricException;
import org.ofi4j.streams.internal.Multiplexer;

/**
 * What the fabric's channels have on one event loop, until that loop shuts down. A loop gets an endpoint of its own for
 * each domain. An adapter has few, so beyond a limit a loop shares another's, and gets its news from that one's thread.
 */
final class LoopResources {
    private static final int MAX_ENDPOINTS = Math.max(Integer.getInteger("ofi4j.netty.maxEndpoints", 32), 1);

    private static final Map<EventLoop, LoopResources> ALL = new ConcurrentHashMap<>();
    /** The loops that use each endpoint. It is also the lock of each loop's {@link #drivers}. */
    private static final Map<EndpointDriver, Set<LoopResources>> USERS = new LinkedHashMap<>();

    final SingleThreadEventLoop loop;
    final OutboundBytes outbound = new OutboundBytes();

    /** The registered channels, each with what frees its stream or port when the loop can no longer close it. */
    private final Map<Channel, Runnable> channels = new ConcurrentHashMap<>();

    private final Map<Domain, EndpointDriver> drivers = new HashMap<>();

    private LoopResources(EventLoop owner) {
        loop = (SingleThreadEventLoop) owner;
        // Netty closes only the channels of its own transport. It skips its hooks if tasks never stop coming.
        loop.addShutdownHook(this::shutdown);
        loop.terminationFuture().addListener(ended -> {
            channels.values().forEach(Runnable::run);
            leaveEndpoints();
        });
    }

    static boolean isCompatible(EventLoop loop) {
        return loop instanceof SingleThreadEventLoop;
    }

    /** Call it on the channel's loop. */
    static LoopResources register(Channel channel, Runnable release) {
        LoopResources resources = ALL.computeIfAbsent(channel.eventLoop(), LoopResources::new);
        resources.channels.put(channel, release);
        return resources;
    }

    void deregister(Channel channel) {
        channels.remove(channel);
    }

    /** The endpoint for this loop's new streams. */
    EndpointDriver driverFor(Domain domain) {
        synchronized (USERS) {
            EndpointDriver driver = drivers.get(domain);
            if (driver == null || !driver.multiplexer.isOpen()) {
                driver = openOrShare(domain);
                drivers.put(domain, driver);
                use(driver);
            }
            return driver;
        }
    }

    private EndpointDriver openOrShare(Domain domain) {
        List<EndpointDriver> open = USERS.keySet().stream()
                .filter(driver -> driver.domain.equals(domain) && driver.multiplexer.isOpen())
                .sorted(Comparator.comparingInt(
                        driver -> USERS.getOrDefault(driver, Set.of()).size()))
                .toList();
        try {
            if (open.size() < MAX_ENDPOINTS) {
                EndpointDriver driver = new EndpointDriver(domain, this);
                USERS.put(driver, new LinkedHashSet<>());
                driver.wake();
                return driver;
            }
        } catch (FabricException e) { // Other processes may have taken the adapter's queue pairs.
            if (open.isEmpty()) {
                throw e;
            }
        }
        return open.get(0);
    }

    /** Keeps an endpoint open for as long as this loop runs. */
    void use(EndpointDriver driver) {
        synchronized (USERS) {
            Set<LoopResources> users = USERS.get(driver);
            if (users != null) {
                users.add(this);
            }
        }
    }

    /** Lets go of an endpoint whose domain has closed. */
    static void forget(EndpointDriver driver) {
        synchronized (USERS) {
            USERS.getOrDefault(driver, Set.of()).forEach(user -> user.drivers.remove(driver.domain, driver));
            USERS.remove(driver);
        }
    }

    /** Closes the loop's channels, on its thread, and delivers what they have written. It may be repeated. */
    void shutdown() {
        for (Channel channel : List.copyOf(channels.keySet())) {
            channel.unsafe().close(channel.unsafe().voidPromise());
        }
        leaveEndpoints();
    }

    private void leaveEndpoints() {
        ALL.remove(loop, this);
        List<EndpointDriver> unused = new ArrayList<>();
        synchronized (USERS) {
            drivers.clear();
            USERS.forEach((driver, users) -> {
                users.remove(this);
                if (users.isEmpty()) {
                    unused.add(driver);
                } else if (driver.owner().equals(this)) {
                    driver.moveTo(users.iterator().next());
                }
            });
            unused.forEach(USERS::remove);
        }
        unused.forEach(driver -> driver.multiplexer.shutdown(Multiplexer.DEFAULT_LINGER));
    }
}
