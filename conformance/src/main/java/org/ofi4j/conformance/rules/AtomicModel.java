package org.ofi4j.conformance.rules;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.stream.LongStream;
import org.ofi4j.AtomicOperation;
import org.ofi4j.AtomicType;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.Port;

/**
 * What atomics must compute, for small whole numbers. Every type holds them exactly; an unsigned one holds the negative
 * ones as its largest values.
 */
final class AtomicModel {
    private AtomicModel() {}

    /** The new value of target {@code t}, given operand {@code v} and comparand {@code c}. */
    static long apply(AtomicOperation operation, AtomicType type, long t, long v, long c) {
        return switch (operation) {
            case MIN -> compare(type, v, t) < 0 ? v : t;
            case MAX -> compare(type, v, t) > 0 ? v : t;
            case SUM -> t + v;
            case PRODUCT -> t * v;
            case LOGICAL_OR -> t != 0 || v != 0 ? 1 : 0;
            case LOGICAL_AND -> t != 0 && v != 0 ? 1 : 0;
            case LOGICAL_XOR -> (t != 0) != (v != 0) ? 1 : 0;
            case BITWISE_OR -> t | v;
            case BITWISE_AND -> t & v;
            case BITWISE_XOR -> t ^ v;
            case READ -> t;
            case WRITE -> v;
            case SWAP_IF_EQUAL -> c == t ? v : t;
            case SWAP_IF_NOT_EQUAL -> c != t ? v : t;
            case SWAP_IF_LESS_OR_EQUAL -> compare(type, c, t) <= 0 ? v : t;
            case SWAP_IF_LESS -> compare(type, c, t) < 0 ? v : t;
            case SWAP_IF_GREATER_OR_EQUAL -> compare(type, c, t) >= 0 ? v : t;
            case SWAP_IF_GREATER -> compare(type, c, t) > 0 ? v : t;
            case MASKED_SWAP -> (v & c) | (t & ~c);
        };
    }

    private static int compare(AtomicType type, long left, long right) {
        return switch (type) {
            case UINT8, UINT16, UINT32, UINT64 -> Long.compareUnsigned(left, right);
            default -> Long.compare(left, right);
        };
    }

    /** A new block that holds these elements. */
    static Block block(Port port, AtomicType type, long... values) {
        ByteBuffer bytes = ByteBuffer.allocate(values.length * type.size()).order(ByteOrder.LITTLE_ENDIAN);
        for (long value : values) {
            switch (type) {
                case INT8, UINT8 -> bytes.put((byte) value);
                case INT16, UINT16 -> bytes.putShort((short) value);
                case INT32, UINT32 -> bytes.putInt((int) value);
                case FLOAT -> bytes.putFloat((float) value);
                case DOUBLE -> bytes.putDouble((double) value);
                default -> bytes.putLong(value);
            }
        }
        return port.blank(bytes.capacity()).put(bytes.flip());
    }

    /** A block's elements. */
    static long[] values(Block block, AtomicType type) {
        ByteBuffer bytes = block.content();
        return LongStream.generate(() -> switch (type) {
                    case INT8, UINT8 -> bytes.get();
                    case INT16, UINT16 -> bytes.getShort();
                    case INT32, UINT32 -> bytes.getInt();
                    case FLOAT -> (long) bytes.getFloat();
                    case DOUBLE -> (long) bytes.getDouble();
                    default -> bytes.getLong();
                })
                .limit(bytes.remaining() / type.size())
                .toArray();
    }
}
