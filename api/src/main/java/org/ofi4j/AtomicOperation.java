package org.ofi4j;

/** What an atomic operation does to each element {@code t} of the target, given operand {@code v}. */
public enum AtomicOperation {
    // Providers rely on the ordinals, which are libfabric's numbers.
    /** {@code t = min(t, v)}. */
    MIN,
    /** {@code t = max(t, v)}. */
    MAX,
    /** {@code t += v}. */
    SUM,
    /** {@code t *= v}. */
    PRODUCT,
    /** {@code t = t || v}, as 1 or 0. */
    LOGICAL_OR,
    /** {@code t = t && v}, as 1 or 0. */
    LOGICAL_AND,
    /** {@code t |= v}; integers only. */
    BITWISE_OR,
    /** {@code t &= v}; integers only. */
    BITWISE_AND,
    /** {@code t = !t != !v}, as 1 or 0. */
    LOGICAL_XOR,
    /** {@code t ^= v}; integers only. */
    BITWISE_XOR,
    /** Changes nothing; it needs {@link Operation#fetchInto}. */
    READ,
    /** {@code t = v}. */
    WRITE,
    /** {@code t = v} if {@code c == t}, where {@code c} comes from {@link Operation#compareWith}. */
    SWAP_IF_EQUAL,
    /** {@code t = v} if {@code c != t}. */
    SWAP_IF_NOT_EQUAL,
    /** {@code t = v} if {@code c <= t}. */
    SWAP_IF_LESS_OR_EQUAL,
    /** {@code t = v} if {@code c < t}. */
    SWAP_IF_LESS,
    /** {@code t = v} if {@code c >= t}. */
    SWAP_IF_GREATER_OR_EQUAL,
    /** {@code t = v} if {@code c > t}. */
    SWAP_IF_GREATER,
    /** {@code t = v & c | t & ~c}; integers only. */
    MASKED_SWAP;

    /** Whether it needs {@link Operation#compareWith} and {@link Operation#fetchInto}. */
    public boolean compares() {
        return compareTo(SWAP_IF_EQUAL) >= 0;
    }
}
