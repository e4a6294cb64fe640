package org.ofi4j.spark.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.ofi4j.RemoteRegion;

/** What two transports tell each other about a fetch. On the wire it follows the secret and the sender's address. */
sealed interface Message {
    /** It fits one packet of efa-direct. */
    int MAX_BYTES = 8192;

    /** What is left beside the secret, the longest address and the fixed fields. */
    int MAX_PAYLOAD_BYTES = 7600;

    /** The client's number for the fetch. Each is higher than the one before. */
    long fetchId();

    /** Writes the kind, the fetch's number and the rest. */
    void writeTo(ByteBuffer out);

    /**
     * Asks for blocks.
     *
     * @param oldestFetchId the client has no use for this server's fetches below it, whose cancels may have been lost
     */
    record Request(long fetchId, long oldestFetchId, List<BlockName> blocks) implements Message {
        @Override
        public void writeTo(ByteBuffer out) {
            out.put((byte) 'Q').putLong(fetchId).putLong(oldestFetchId);
            for (BlockName block : blocks) {
                out.putInt(block.shuffleId()).putLong(block.mapId());
                out.putInt(block.startReduceId()).putInt(block.endReduceId());
            }
        }
    }

    /** One piece of the answer. The pieces of a fetch are numbered from 0. */
    sealed interface Chunk extends Message {
        int number();
    }

    /** A chunk that the client is to read and then release. */
    record Offer(long fetchId, int number, int lengthBytes, RemoteRegion source) implements Chunk {
        @Override
        public void writeTo(ByteBuffer out) {
            source.writeTo(out.put((byte) 'O').putLong(fetchId).putInt(number).putInt(lengthBytes));
        }
    }

    /** A last chunk that is short enough to travel in the message. */
    record Inline(long fetchId, int number, ByteBuffer bytes) implements Chunk {
        @Override
        public void writeTo(ByteBuffer out) {
            out.put((byte) 'I').putLong(fetchId).putInt(number).put(bytes.duplicate());
        }
    }

    /** The client has read an offered chunk. */
    record Release(long fetchId, int number) implements Message {
        @Override
        public void writeTo(ByteBuffer out) {
            out.put((byte) 'R').putLong(fetchId).putInt(number);
        }
    }

    /** The client will use no further byte of the fetch, not even those of a read that is under way. */
    record Cancel(long fetchId) implements Message {
        @Override
        public void writeTo(ByteBuffer out) {
            out.put((byte) 'C').putLong(fetchId);
        }
    }

    /** The server will send no further chunk. */
    record Refusal(long fetchId, boolean isTemporary, String reason) implements Message {
        @Override
        public void writeTo(ByteBuffer out) {
            byte[] text = reason.getBytes(UTF_8);
            out.put((byte) 'F').putLong(fetchId).put((byte) (isTemporary ? 1 : 0));
            out.put(text, 0, Math.min(text.length, MAX_PAYLOAD_BYTES));
        }
    }

    /** Reads all that remains. It throws IllegalArgumentException or BufferUnderflowException if that is no message. */
    static Message readFrom(ByteBuffer in) {
        byte kind = in.get();
        long fetchId = in.getLong();
        return switch (kind) {
            case 'Q' -> new Request(fetchId, in.getLong(), readBlocks(in));
            case 'O' -> new Offer(fetchId, in.getInt(), in.getInt(), RemoteRegion.readFrom(in));
            case 'I' -> new Inline(fetchId, in.getInt(), copyRest(in));
            case 'R' -> new Release(fetchId, in.getInt());
            case 'C' -> new Cancel(fetchId);
            case 'F' -> new Refusal(fetchId, in.get() != 0, UTF_8.decode(in).toString());
            default -> throw new IllegalArgumentException("no message has the kind " + kind);
        };
    }

    /** A copy on the heap. */
    static ByteBuffer copyRest(ByteBuffer in) {
        return ByteBuffer.allocate(in.remaining()).put(in).flip();
    }

    private static List<BlockName> readBlocks(ByteBuffer in) {
        List<BlockName> blocks = new ArrayList<>(in.remaining() / BlockName.BYTES);
        do {
            blocks.add(new BlockName(in.getInt(), in.getLong(), in.getInt(), in.getInt()));
        } while (in.hasRemaining());
        return blocks;
    }
}
