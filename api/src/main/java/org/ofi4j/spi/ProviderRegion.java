package org.ofi4j.spi;

/** One registration of some memory. */
public interface ProviderRegion {
    /** The key by which peers reach it. */
    long key();

    /** The remote address of its first byte. */
    long address();

    /**
     * Deregisters it, which aborts the operations that use it. It may be called from within a queue's sink. No
     * post that names it is in progress or will come, but queues with their own locks may be at work. Once it returns
     * true, none of them may touch the memory through this registration.
     *
     * @return false if it must stay for now; it is then called again as each of its transmits ends, and whenever an
     *     endpoint closes
     */
    boolean tryClose();
}
