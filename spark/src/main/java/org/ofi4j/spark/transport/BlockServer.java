package org.ofi4j.spark.transport;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Address;
import org.ofi4j.Scheduler;
import org.ofi4j.spark.transport.BufferPool.Buffer;

/**
 * Answers fetches. The clients take turns at the buffers, and so do the fetches of one client.
 *
 * <p>An offered buffer is filled again only once its client has said that it is done with it. If the client falls
 * silent instead, the buffer is discarded, so a late read fails and never gets another block's bytes.
 *
 * <p>Threads: the transport's.
 */
final class BlockServer {
    static final int MAX_FETCHES = 65_536;
    static final int BUFFERS_PER_FETCH = 4;

    /** So that a few frozen clients cannot hold all buffers. */
    static final int BUFFERS_PER_CLIENT = 8;

    private static final class Client {
        final Address address;
        final NavigableMap<Long, Fetch> fetches = new TreeMap<>();
        final Set<Fetch> ready = new LinkedHashSet<>();
        int buffers;

        Client(Address address) {
            this.address = address;
        }
    }

    private static final class Fetch {
        final Client client;
        final long id;
        final ChunkWriter writer;
        final Map<Integer, Buffer> offered = new HashMap<>();
        int nextNumber;
        boolean isFilling;
        boolean hasMore = true;
        long progressNanos;

        Fetch(Client client, long id, ChunkWriter writer) {
            this.client = client;
            this.id = id;
            this.writer = writer;
        }

        boolean isOpen() {
            return client.fetches.get(id) == this;
        }
    }

    private final Peers peers;
    private final BufferPool pool;
    private final BlockSource source;
    private final Executor disk;
    private final Mailbox mailbox;
    private final Scheduler clock;
    private final Map<Address, Client> clients = new HashMap<>();
    private final Set<Client> readyClients = new LinkedHashSet<>();
    private int fetchCount;
    private volatile long servedBytes;

    BlockServer(Peers peers, BufferPool pool, BlockSource source, Executor disk, Mailbox mailbox, Scheduler clock) {
        this.peers = peers;
        this.pool = pool;
        this.source = source;
        this.disk = disk;
        this.mailbox = mailbox;
        this.clock = clock;
    }

    long servedBytes() {
        return servedBytes;
    }

    void onRequest(Address sender, Message.Request request) {
        Client known = clients.get(sender);
        if (known != null) {
            List.copyOf(known.fetches.headMap(request.oldestFetchId()).values()).forEach(this::close);
        }
        if (fetchCount == MAX_FETCHES) {
            String reason = "it is serving " + MAX_FETCHES + " fetches already";
            peers.send(sender, new Message.Refusal(request.fetchId(), true, reason));
            return;
        }
        Client client = clients.computeIfAbsent(sender, Client::new);
        Fetch fetch = new Fetch(client, request.fetchId(), new ChunkWriter(source, request.blocks()));
        if (client.fetches.putIfAbsent(fetch.id, fetch) == null) {
            fetchCount++;
            advance(fetch);
        }
    }

    void onRelease(Address sender, Message.Release release) {
        Fetch fetch = find(sender, release);
        Buffer buffer = fetch == null ? null : fetch.offered.remove(release.number());
        if (fetch != null && buffer != null) {
            giveBack(fetch.client, buffer);
            advance(fetch);
        }
    }

    void onCancel(Address sender, Message.Cancel cancel) {
        Fetch fetch = find(sender, cancel);
        if (fetch != null) {
            close(fetch);
        }
    }

    void onFailure(Address peer) {
        Client client = clients.get(peer);
        if (client != null) {
            List.copyOf(client.fetches.values()).forEach(this::revoke);
        }
    }

    /** Gives up the fetches whose offers have stood since before some time. */
    void expire(long beforeNanos) {
        clients.values().stream()
                .flatMap(client -> client.fetches.values().stream())
                .filter(fetch -> !fetch.offered.isEmpty() && fetch.progressNanos - beforeNanos < 0)
                .toList()
                .forEach(this::revoke);
    }

    /** Hands the free buffers to the disk threads. */
    void startFills() {
        while (!readyClients.isEmpty()) {
            Client client = readyClients.iterator().next();
            if (client.ready.isEmpty() || client.buffers >= BUFFERS_PER_CLIENT) {
                readyClients.remove(client);
                continue;
            }
            Buffer buffer = pool.take();
            if (buffer == null) {
                return;
            }
            Fetch fetch = client.ready.iterator().next();
            client.ready.remove(fetch);
            client.buffers++;
            readyClients.remove(client);
            readyClients.add(client);
            fetch.isFilling = true;
            disk.execute(() -> fill(fetch, buffer));
        }
    }

    /** It runs on a disk thread. */
    private void fill(Fetch fetch, Buffer buffer) {
        try {
            fetch.writer.fill(buffer.bytes().clear());
            mailbox.submit(() -> onFilled(fetch, buffer, null));
        } catch (IOException e) {
            mailbox.submit(() -> onFilled(fetch, buffer, String.valueOf(e.getMessage())));
        }
    }

    private void onFilled(Fetch fetch, Buffer buffer, @Nullable String failure) {
        Client client = fetch.client;
        fetch.isFilling = false;
        if (!fetch.isOpen()) {
            giveBack(client, buffer);
            return;
        }
        fetch.hasMore = failure == null && !fetch.writer.isDone();
        if (failure != null) {
            // The earlier offers stay, since the client may be reading them.
            peers.send(client.address, new Message.Refusal(fetch.id, false, failure));
            giveBack(client, buffer);
        } else {
            offer(fetch, buffer);
        }
        advance(fetch);
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Only this thread writes.
    private void offer(Fetch fetch, Buffer buffer) {
        ByteBuffer bytes = buffer.bytes().flip();
        int number = fetch.nextNumber++;
        servedBytes += bytes.remaining();
        if (bytes.remaining() <= Message.MAX_PAYLOAD_BYTES) {
            peers.send(fetch.client.address, new Message.Inline(fetch.id, number, Message.copyRest(bytes)));
            giveBack(fetch.client, buffer);
        } else {
            fetch.offered.put(number, buffer);
            peers.send(
                    fetch.client.address,
                    new Message.Offer(
                            fetch.id, number, bytes.remaining(), buffer.region().export()));
        }
    }

    private void advance(Fetch fetch) {
        fetch.progressNanos = clock.nanoTime();
        if (!fetch.hasMore && fetch.offered.isEmpty()) {
            close(fetch);
        } else if (fetch.hasMore && !fetch.isFilling && fetch.offered.size() < BUFFERS_PER_FETCH) {
            fetch.client.ready.add(fetch);
            readyClients.add(fetch.client);
        }
    }

    private void revoke(Fetch fetch) {
        fetch.offered.values().forEach(pool::discard);
        fetch.client.buffers -= fetch.offered.size();
        fetch.offered.clear();
        close(fetch);
        // A client that was only paused then need not wait for its own timeout.
        peers.send(fetch.client.address, new Message.Refusal(fetch.id, true, "it heard nothing of this executor"));
    }

    private void close(Fetch fetch) {
        Client client = fetch.client;
        fetch.offered.values().forEach(buffer -> giveBack(client, buffer));
        fetch.offered.clear();
        client.fetches.remove(fetch.id);
        client.ready.remove(fetch);
        fetchCount--;
        if (client.fetches.isEmpty()) {
            clients.remove(client.address);
        } else {
            readyClients.add(client);
        }
    }

    private void giveBack(Client client, Buffer buffer) {
        pool.giveBack(buffer);
        client.buffers--;
        readyClients.add(client);
    }

    private @Nullable Fetch find(Address sender, Message message) {
        Client client = clients.get(sender);
        return client == null ? null : client.fetches.get(message.fetchId());
    }
}
