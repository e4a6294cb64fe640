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
final class RmaResponder {
    private static final AtomicOperation[] OPERATIONS = AtomicOperation.values();
    private static final AtomicType[] TYPES = AtomicType.values();

    private final RdmEndpoint endpoint;
    private final Segments target = new Segments();

    RmaResponder(RdmEndpoint endpoint) {
        this.endpoint = endpoint;
    }

    /** Takes the packet over. */
    void onWrite(RdmPeer peer, PacketHeader header, WorkRequest packet) {
        RxOperation write = endpoint.operations.rx();
        write.begin(peer, header, packet.buffer);
        if (!resolve(header, packet.buffer, false, true) || target.length() != write.length) {
            write.noteFailure(EfaStatus.BAD_REMOTE_ADDRESS);
        }
        write.bytes.add(target, 0, target.length());
        write.place(Entry.NO_TOKEN);
        write.take(packet, header);
    }

    void onRead(RdmPeer peer, PacketHeader header, ByteBuffer packet) {
        int readersId = header.getInt(HeaderField.RECEIVE_ID);
        if (resolve(header, packet, true, false) && target.length() == header.get(HeaderField.LENGTH)) {
            TxOperation response = endpoint.operations.tx();
            response.bytes.add(target, 0, target.length());
            response.beginResponse(peer, readersId, header.get(HeaderField.WINDOW));
        } else {
            endpoint.sender.sendError(peer, PacketSender.OF_OPERATION, readersId, EfaStatus.BAD_REMOTE_ADDRESS);
        }
    }

    void onAtomic(RdmPeer peer, PacketHeader header, ByteBuffer packet) {
        boolean fetches = header.type.family != PacketType.Family.ATOMIC;
        int id = header.getInt(fetches ? HeaderField.RECEIVE_ID : HeaderField.SEND_ID);
        if (!isSound(header, packet, fetches)) {
            if (fetches || header.type.wantsReceipt()) {
                endpoint.sender.sendError(peer, PacketSender.OF_OPERATION, id, EfaStatus.BAD_REMOTE_ADDRESS);
            }
            return;
        }
        int length = (int) target.length();
        PacketSender sender = endpoint.sender;
        if (fetches) {
            int at = sender.begin(PacketType.ATOMIC_RESPONSE, peer)
                    .set(HeaderField.RECEIVE_ID, id)
                    .set(HeaderField.LENGTH, length)
                    .size();
            WorkRequest response = sender.packet(length);
            target.get(0, response.buffer, at, length);
            sender.send(peer, response);
        } else if (header.type.wantsReceipt()) {
            sender.begin(PacketType.RECEIPT, peer).set(HeaderField.SEND_ID, id);
            sender.send(peer);
        }
        AtomicOperation operation = OPERATIONS[header.getInt(HeaderField.ATOMIC_OPERATION)];
        if (operation != AtomicOperation.READ) {
            WorkRequest scratch = endpoint.device.pool.take(length);
            target.get(0, scratch.buffer, 0, length);
            AtomicType type = TYPES[header.getInt(HeaderField.ATOMIC_TYPE)];
            AtomicArithmetic.apply(operation, type, scratch.buffer, packet, header.payloadAt, length);
            target.put(0, scratch.buffer, 0, length);
            endpoint.device.pool.give(scratch);
        }
    }

    private boolean isSound(PacketHeader header, ByteBuffer packet, boolean fetches) {
        if (header.get(HeaderField.ATOMIC_OPERATION) >= OPERATIONS.length
                || header.get(HeaderField.ATOMIC_TYPE) >= TYPES.length) {
            return false;
        }
        AtomicOperation operation = OPERATIONS[header.getInt(HeaderField.ATOMIC_OPERATION)];
        AtomicType type = TYPES[header.getInt(HeaderField.ATOMIC_TYPE)];
        boolean writes = operation != AtomicOperation.READ;
        return resolve(header, packet, fetches, writes)
                && operation.compares() == (header.type.family == PacketType.Family.COMPARE)
                && target.length() % type.size() == 0
                && target.length() <= (long) AtomicArithmetic.limit(operation, type) * type.size()
                && (!writes || header.payloadLength == target.length() * (operation.compares() ? 2 : 1));
    }

    /** Looks up a request's ranges as {@link #target}, and returns whether its sender may have them all. */
    private boolean resolve(PacketHeader header, ByteBuffer packet, boolean reading, boolean writing) {
        target.clear();
        for (int i = 0; i < header.get(HeaderField.TARGETS); i++) {
            int at = header.targetsAt + i * PacketHeader.RANGE_BYTES;
            long address = packet.getLong(at);
            long length = packet.getLong(at + Long.BYTES);
            MemoryRegion region = endpoint.device.find(packet.getLong(at + 2 * Long.BYTES), address, length, writing);
            if (region == null || (reading && !region.rights.contains(Access.REMOTE_READ))) {
                return false;
            }
            target.add(region, address - region.address, length);
        }
        return !endpoint.operations.isFull();
    }
}
