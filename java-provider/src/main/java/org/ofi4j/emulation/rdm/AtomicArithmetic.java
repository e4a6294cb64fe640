package org.ofi4j.emulation.rdm;

import java.nio.ByteBuffer;
import org.ofi4j.AtomicOperation;
import org.ofi4j.AtomicType;

/** The arithmetic of atomic operations, on little-endian buffers. */
public final class AtomicArithmetic {
    /** What fits in a packet behind the largest header, as libfabric reckons it. */
    private static final int MAX_BYTES = 8776;

    private AtomicArithmetic() {}

    /** The most elements in one operation, or 0 if it is not defined on that type. */
    public static int limit(AtomicOperation operation, AtomicType type) {
        boolean bitwise = operation == AtomicOperation.BITWISE_OR
                || operation == AtomicOperation.BITWISE_AND
                || operation == AtomicOperation.BITWISE_XOR
                || operation == AtomicOperation.MASKED_SWAP;
        return bitwise && isReal(type) ? 0 : MAX_BYTES / (operation.compares() ? 2 : 1) / type.size();
    }

    /** Changes the first {@code length} bytes of {@code targets}. The comparands, if any, follow the operands. */
    static void apply(
            AtomicOperation operation, AtomicType type, ByteBuffer targets, ByteBuffer operands, int at, int length) {
        for (int i = 0; i < length; i += type.size()) {
            long target = load(type, targets, i);
            long operand = load(type, operands, at + i);
            long comparand = operation.compares() ? load(type, operands, at + length + i) : 0;
            long result = combine(operation, type, target, operand, comparand);
            for (int b = 0; b < type.size(); b++) {
                targets.put(i + b, (byte) (result >>> (Byte.SIZE * b)));
            }
        }
    }

    /** Elements are held as their bits, integers extended as their sign demands. */
    private static long load(AtomicType type, ByteBuffer from, int at) {
        return switch (type) {
            case INT8 -> from.get(at);
            case UINT8 -> Byte.toUnsignedLong(from.get(at));
            case INT16 -> from.getShort(at);
            case UINT16 -> Short.toUnsignedLong(from.getShort(at));
            case INT32, FLOAT -> from.getInt(at);
            case UINT32 -> Integer.toUnsignedLong(from.getInt(at));
            case INT64, UINT64, DOUBLE -> from.getLong(at);
        };
    }

    private static long combine(AtomicOperation operation, AtomicType type, long target, long operand, long comparand) {
        boolean real = isReal(type);
        return switch (operation) {
            case MIN -> isLess(type, operand, target) ? operand : target;
            case MAX -> isLess(type, target, operand) ? operand : target;
            case SUM -> real ? bits(type, value(type, target) + value(type, operand)) : target + operand;
            case PRODUCT -> real ? bits(type, value(type, target) * value(type, operand)) : target * operand;
            case LOGICAL_OR -> truth(type, !isEqual(type, target, 0) || !isEqual(type, operand, 0));
            case LOGICAL_AND -> truth(type, !isEqual(type, target, 0) && !isEqual(type, operand, 0));
            case LOGICAL_XOR -> truth(type, isEqual(type, target, 0) != isEqual(type, operand, 0));
            case BITWISE_OR -> target | operand;
            case BITWISE_AND -> target & operand;
            case BITWISE_XOR -> target ^ operand;
            case READ -> target;
            case WRITE -> operand;
            case MASKED_SWAP -> (operand & comparand) | (target & ~comparand);
            default -> holds(operation, type, comparand, target) ? operand : target;
        };
    }

    private static boolean holds(AtomicOperation comparison, AtomicType type, long comparand, long target) {
        boolean equal = isEqual(type, comparand, target);
        return switch (comparison) {
            case SWAP_IF_EQUAL -> equal;
            case SWAP_IF_NOT_EQUAL -> !equal;
            case SWAP_IF_LESS_OR_EQUAL -> equal || isLess(type, comparand, target);
            case SWAP_IF_LESS -> isLess(type, comparand, target);
            case SWAP_IF_GREATER_OR_EQUAL -> equal || isLess(type, target, comparand);
            default -> isLess(type, target, comparand);
        };
    }

    private static boolean isLess(AtomicType type, long one, long other) {
        if (isReal(type)) {
            return value(type, one) < value(type, other);
        }
        return type == AtomicType.UINT64 ? Long.compareUnsigned(one, other) < 0 : one < other;
    }

    private static boolean isEqual(AtomicType type, long one, long other) {
        return isReal(type) ? value(type, one) == value(type, other) : one == other;
    }

    private static long truth(AtomicType type, boolean value) {
        return !value ? 0 : isReal(type) ? bits(type, 1) : 1;
    }

    private static boolean isReal(AtomicType type) {
        return type == AtomicType.FLOAT || type == AtomicType.DOUBLE;
    }

    /** A double holds the exact product of two floats, and their sum closely enough to round as a float sum does. */
    private static double value(AtomicType type, long bits) {
        return type == AtomicType.FLOAT ? Float.intBitsToFloat((int) bits) : Double.longBitsToDouble(bits);
    }

    private static long bits(AtomicType type, double value) {
        return type == AtomicType.FLOAT ? Float.floatToRawIntBits((float) value) : Double.doubleToRawLongBits(value);
    }
}
