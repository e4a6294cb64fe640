package org.ofi4j.emulation.rdm;

import java.nio.ByteBuffer;
import org.ofi4j.Access;
import org.ofi4j.AtomicOperation;
import org.ofi4j.AtomicType;
import org.ofi4j.emulation.device.MemoryRegion;
import org.ofi4j.emulation.device.Segments;
import org.ofi4j.emulation.device.WorkRequest;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.Entry;

/** Serves the writes, reads and atomics that peers ask for by packet, because a device cannot perform them. */
final class RemoteAccess {
    private static final AtomicOperation[] OPERATIONS = AtomicOperation.values();
    private static final AtomicType[] TYPES = AtomicType.values();

    private final RdmEndpoint endpoint;
    private final Segments target = new Segments();

    RemoteAccess(RdmEndpoint endpoint) {
        this.endpoint = endpoint;
    }

    /** Takes the packet over. */
    void onWrite(RdmPeer peer, Header header, WorkRequest packet) {
        Incoming write = endpoint.transfers.incoming();
        write.begin(peer, header, packet.buffer);
        if (!resolve(header, packet.buffer, false, true) || target.length() != write.length) {
            write.noteFailure(EfaStatus.BAD_REMOTE_ADDRESS);
        }
        write.bytes.add(target, 0, target.length());
        write.place(Entry.NO_TOKEN);
        write.take(packet, header);
    }

    void onRead(RdmPeer peer, Header header, ByteBuffer packet) {
        int readersId = header.getInt(Field.RECEIVE_ID);
        if (resolve(header, packet, true, false) && target.length() == header.get(Field.LENGTH)) {
            Outgoing response = endpoint.transfers.outgoing();
            response.bytes.add(target, 0, target.length());
            response.beginResponse(peer, readersId, header.get(Field.WINDOW));
        } else {
            endpoint.outbox.sendError(peer, Outbox.OF_TRANSFER, readersId, EfaStatus.BAD_REMOTE_ADDRESS);
        }
    }

    void onAtomic(RdmPeer peer, Header header, ByteBuffer packet) {
        boolean fetches = header.type.family != PacketType.Family.ATOMIC;
        int id = header.getInt(fetches ? Field.RECEIVE_ID : Field.SEND_ID);
        if (!isSound(header, packet, fetches)) {
            if (fetches || header.type.wantsReceipt()) {
                endpoint.outbox.sendError(peer, Outbox.OF_TRANSFER, id, EfaStatus.BAD_REMOTE_ADDRESS);
            }
            return;
        }
        int length = (int) target.length();
        Outbox outbox = endpoint.outbox;
        if (fetches) {
            int at = outbox.begin(PacketType.ATOMIC_RESPONSE, peer)
                    .set(Field.RECEIVE_ID, id)
                    .set(Field.LENGTH, length)
                    .size();
            WorkRequest response = outbox.packet(length);
            target.get(0, response.buffer, at, length);
            outbox.send(peer, response);
        } else if (header.type.wantsReceipt()) {
            outbox.begin(PacketType.RECEIPT, peer).set(Field.SEND_ID, id);
            outbox.send(peer);
        }
        AtomicOperation operation = OPERATIONS[header.getInt(Field.ATOMIC_OPERATION)];
        if (operation != AtomicOperation.READ) {
            WorkRequest scratch = endpoint.device.pool().take(length);
            target.get(0, scratch.buffer, 0, length);
            AtomicType type = TYPES[header.getInt(Field.ATOMIC_TYPE)];
            Atomics.apply(operation, type, scratch.buffer, packet, header.payloadAt, length);
            target.put(0, scratch.buffer, 0, length);
            endpoint.device.pool().give(scratch);
        }
    }

    private boolean isSound(Header header, ByteBuffer packet, boolean fetches) {
        if (header.get(Field.ATOMIC_OPERATION) >= OPERATIONS.length || header.get(Field.ATOMIC_TYPE) >= TYPES.length) {
            return false;
        }
        AtomicOperation operation = OPERATIONS[header.getInt(Field.ATOMIC_OPERATION)];
        AtomicType type = TYPES[header.getInt(Field.ATOMIC_TYPE)];
        boolean writes = operation != AtomicOperation.READ;
        return resolve(header, packet, fetches, writes)
                && operation.compares() == (header.type.family == PacketType.Family.COMPARE)
                && target.length() % type.size() == 0
                && target.length() <= (long) Atomics.limit(operation, type) * type.size()
                && (!writes || header.payloadLength == target.length() * (operation.compares() ? 2 : 1));
    }

    /** Looks up a request's ranges as {@link #target}, and returns whether its sender may have them all. */
    private boolean resolve(Header header, ByteBuffer packet, boolean reading, boolean writing) {
        target.clear();
        for (int i = 0; i < header.get(Field.TARGETS); i++) {
            int at = header.targetsAt + i * Header.RANGE;
            long address = packet.getLong(at);
            long length = packet.getLong(at + Long.BYTES);
            MemoryRegion region = endpoint.device.find(packet.getLong(at + 2 * Long.BYTES), address, length, writing);
            if (region == null || (reading && !region.grants(Access.REMOTE_READ))) {
                return false;
            }
            target.add(region, address - region.address(), length);
        }
        return !endpoint.transfers.isFull();
    }
}
