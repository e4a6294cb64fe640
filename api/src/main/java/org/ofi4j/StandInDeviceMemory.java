package org.ofi4j;

import java.nio.ByteBuffer;
import org.ofi4j.internal.memory.StandIn;

/**
 * Stands in for a GPU's memory in a test. {@code java:}, {@code sim:} and {@code soft:} register it as they would a
 * device's, so its regions have no view and take the same operations. The test fills and checks it through {@link
 * #view}, where a program would run a kernel or a copy on the device. An adapter refuses it.
 *
 * <p>It is a nameless temporary file, and belongs to no domain. Threads: any.
 */
public final class StandInDeviceMemory implements AutoCloseable {
    private final StandIn core;

    private StandInDeviceMemory(StandIn core) {
        this.core = core;
    }

    /** Allocates zeroed memory of at least 1 byte. */
    public static StandInDeviceMemory allocate(long size) {
        if (size < 1) {
            throw new IllegalArgumentException("device memory's size must be at least 1 byte, not " + size);
        }
        return new StandInDeviceMemory(StandIn.allocate(size));
    }

    /** Its size in bytes. */
    public long size() {
        return core.sizeBytes;
    }

    /** All of it, as a dmabuf. */
    public DeviceMemory dmabuf() {
        return DeviceMemory.dmabuf(descriptor(), 0, size());
    }

    /** Its file descriptor, for {@link DeviceMemory#dmabuf}. */
    public int descriptor() {
        return core.descriptor();
    }

    /**
     * Its made-up address, for {@link DeviceMemory#cuda} and {@link DeviceMemory#neuron}. Only {@code java:} and {@code
     * sim:} know that address.
     */
    public long address() {
        return core.address;
    }

    /** A buffer over some of its bytes. Above 2 GiB, it spans at most 1 GiB. It stays harmless after the close. */
    public ByteBuffer view(long offset, int length) {
        return core.range(offset, length).view(offset, length);
    }

    /** Closes its descriptor. As with a dmabuf, regions over it go on working. It may be repeated. */
    @Override
    public void close() {
        core.close();
    }

    @Override
    public String toString() {
        return "stand-in for " + size() + " bytes of device memory";
    }
}
