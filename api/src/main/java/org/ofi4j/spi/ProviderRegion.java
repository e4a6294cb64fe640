package org.ofi4j.spi;

/** One registration of some memory. */
public interface ProviderRegion {
    /** The key by which peers reach it. */
    long key();

    /** The remote address of its first byte. */
    long address();

    /**
     * Deregisters it, which aborts the operations that use it. It may be called from within a queue's sink.
     *
     * @return false if transmits must finish first; it is then called again as each one ends
     */
    boolean tryClose();
}
