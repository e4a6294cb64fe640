package org.ofi4j.conformance.remote;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.Memory;

/** Pairs local memory with the agent's memory that it stands for. Threads: any. */
final class Shadows {
    private final Driver driver;
    private final List<Shadow> all = new ArrayList<>();

    private record Shadow(Object owner, long handle, ByteBuffer bytes) {}

    /** Where some local bytes lie at the agent. */
    record Place(long handle, long offset) {}

    Shadows(Driver driver) {
        this.driver = driver;
    }

    /** Gives local memory of up to 1 GiB a zeroed twin, which lasts until {@link #free} of the same owner. */
    synchronized Place add(Object owner, Memory memory) {
        long handle =
                driver.call(Call.ALLOCATE.request().putLong(memory.size())).getLong();
        all.add(new Shadow(owner, handle, memory.view(0, (int) memory.size())));
        return new Place(handle, 0);
    }

    /** The twin of some memory. If it has none yet, one is made with the same content. */
    synchronized Place adopt(Object owner, Memory memory) {
        Place place = memory.size() > Memory.STRIDE ? null : find(memory.view(0, (int) memory.size()));
        if (place == null) {
            place = add(owner, memory);
            push(memory.view(0, (int) memory.size()));
        }
        return place;
    }

    synchronized void free(Object owner) {
        Message request = Call.FREE.request();
        List<Shadow> owned =
                all.stream().filter(shadow -> shadow.owner == owner).toList();
        all.removeIf(shadow -> shadow.owner == owner);
        request.putInt(owned.size());
        owned.forEach(shadow -> request.putLong(shadow.handle));
        driver.callIfAlive(request);
    }

    synchronized void push(ByteBuffer view) {
        inChunks(
                view,
                (place, chunk) -> driver.call(
                        Call.PUSH.on(place.handle).putLong(place.offset).putBytes(chunk)));
    }

    synchronized void pull(ByteBuffer view) {
        inChunks(view, (place, chunk) -> {
            Message request = Call.PULL.on(place.handle).putLong(place.offset).putInt(chunk.remaining());
            chunk.put(driver.call(request).getBytes());
        });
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
        for (int at = 0; at < bytes.capacity(); at += Message.CHUNK) {
            int length = Math.min(Message.CHUNK, bytes.capacity() - at);
            copy.accept(new Place(place.handle, place.offset + at), bytes.slice(at, length));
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
                return new Place(all.get(i).handle, offset);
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
