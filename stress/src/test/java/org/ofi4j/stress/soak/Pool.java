package org.ofi4j.stress.soak;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.ofi4j.Access;
import org.ofi4j.Domain;
import org.ofi4j.Region;

/**
 * Buffers that are registered for one operation each, and reused as soon as their regions are released. So a late
 * access spoils another operation's data, which is checked.
 */
public final class Pool {
    private static final int SHIFTS = 4099;

    final int largest;
    private final ByteBuffer noise;
    private final ArrayDeque<ByteBuffer> free = new ArrayDeque<>();
    private final List<Lease> lingering = new ArrayList<>();

    /** Some bytes, and the region over them. */
    record Lease(ByteBuffer bytes, Region region) {}

    /** A pool of buffers of one size. */
    public Pool(int largest) {
        this.largest = largest;
        byte[] bytes = new byte[largest + SHIFTS];
        new Random(0).nextBytes(bytes);
        noise = ByteBuffer.wrap(bytes);
    }

    Lease lease(Domain domain, int length) {
        lingering.removeIf(lease -> lease.region.isReleased() && free.add(lease.bytes));
        ByteBuffer bytes = free.isEmpty() ? ByteBuffer.allocateDirect(largest) : free.removeLast();
        bytes.putLong(0, 0);
        return new Lease(bytes, domain.register(bytes.slice(0, length), Access.values()));
    }

    void giveBack(Lease lease) {
        lease.region.close();
        lingering.add(lease);
    }

    /** Writes a transfer's number, and bytes that follow from it. */
    void fill(Lease lease, Transfer transfer) {
        lease.bytes.put(0, noise, (int) (transfer.id % SHIFTS), transfer.length).putLong(0, transfer.id);
    }

    void check(Lease lease, Transfer transfer) {
        int rest = transfer.length - Long.BYTES;
        ByteBuffer expected = noise.slice((int) (transfer.id % SHIFTS) + Long.BYTES, rest);
        int wrong = lease.bytes.slice(Long.BYTES, rest).mismatch(expected);
        if (wrong >= 0 || lease.bytes.getLong(0) != transfer.id) {
            throw new AssertionError("wrong data by byte " + (wrong + Long.BYTES) + " of " + transfer);
        }
    }
}
