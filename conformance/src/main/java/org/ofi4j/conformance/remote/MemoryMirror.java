package org.ofi4j.conformance.remote;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.Memory;

/** Pairs local memory with the agent's memory that it stands for. Threads: any. */
final class MemoryMirror {
    private final AgentClient client;
    private final List<Mirrored> all = new ArrayList<>();

    private record Mirrored(Object owner, AgentCalls.MemoryCalls memory, ByteBuffer bytes) {}

    /** Where some local bytes lie at the agent. */
    record Place(AgentCalls.MemoryCalls memory, long offset) {}

    MemoryMirror(AgentClient client) {
        this.client = client;
    }

    /** Gives local memory of up to 1 GiB a zeroed counterpart, which lasts until {@link #free} of the same owner. */
    synchronized Place add(Object owner, Memory memory) {
        AgentCalls.MemoryCalls remote = client.calls.allocate(memory.size());
        all.add(new Mirrored(owner, remote, memory.view(0, (int) memory.size())));
        return new Place(remote, 0);
    }

    /** The counterpart of some memory. If it has none yet, one is made with the same content. */
    synchronized Place adopt(Object owner, Memory memory) {
        Place place = memory.size() > Memory.STRIDE ? null : find(memory.view(0, (int) memory.size()));
        if (place == null) {
            place = add(owner, memory);
            push(memory.view(0, (int) memory.size()));
        }
        return place;
    }

    synchronized void free(Object owner) {
        all.stream().filter(mirrored -> mirrored.owner == owner).forEach(mirrored -> mirrored.memory.close());
        all.removeIf(mirrored -> mirrored.owner == owner);
    }

    synchronized void push(ByteBuffer view) {
        inChunks(view, (place, chunk) -> {
            byte[] bytes = new byte[chunk.remaining()];
            chunk.get(bytes);
            place.memory.write(place.offset, bytes);
        });
    }

    synchronized void pull(ByteBuffer view) {
        inChunks(view, (place, chunk) -> chunk.put(place.memory.read(place.offset, chunk.remaining())));
    }

    private void inChunks(ByteBuffer view, BiConsumer<Place, ByteBuffer> copy) {
        if (!view.hasRemaining()) {
            return;
        }
        ByteBuffer bytes = view.slice();
        Place place = find(bytes);
        if (place == null) {
            throw new IllegalArgumentException("these bytes belong to no open domain of this agent");
        }
        for (int at = 0; at < bytes.capacity(); at += AgentMessage.CHUNK_BYTES) {
            int length = Math.min(AgentMessage.CHUNK_BYTES, bytes.capacity() - at);
            copy.accept(new Place(place.memory, place.offset + at), bytes.slice(at, length));
        }
    }

    /*
     * The API hands out fresh views, and Java tells only the low 30 bits of a buffer's address. Those give the offset,
     * and a byte changed through one buffer and seen through the other proves that both are the same memory.
     */
    private @Nullable Place find(ByteBuffer view) {
        for (int i = all.size() - 1; i >= 0; i--) {
            ByteBuffer bytes = all.get(i).bytes;
            int offset = (lowAddress(view) - lowAddress(bytes)) & (Memory.STRIDE - 1);
            if (offset <= bytes.capacity() - view.capacity() && isSame(bytes, offset, view)) {
                return new Place(all.get(i).memory, offset);
            }
        }
        return null;
    }

    private static int lowAddress(ByteBuffer buffer) {
        return buffer.alignmentOffset(0, Memory.STRIDE);
    }

    private static boolean isSame(ByteBuffer whole, int offset, ByteBuffer part) {
        byte before = whole.get(offset);
        if (part.get(0) != before || whole.isReadOnly()) {
            return false;
        }
        whole.put(offset, (byte) ~before);
        boolean same = part.get(0) != before;
        whole.put(offset, before);
        return same;
    }
}
