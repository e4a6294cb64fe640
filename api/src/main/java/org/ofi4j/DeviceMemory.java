package org.ofi4j;

import static java.util.Objects.requireNonNull;

/**
 * Says where some memory of a GPU or another accelerator is, for {@code Domain.register}. It holds nothing, so any
 * number of domains can register it. A test gets such memory from {@code StandInDeviceMemory}.
 *
 * <p>Each way to make one throws an {@link IllegalArgumentException} for a number that no memory can have. Threads: it
 * is immutable.
 */
public sealed interface DeviceMemory {
    /** Its size in bytes, which is from 1 to 1 TiB. */
    long size();

    /**
     * Some bytes of a dmabuf, which is the file descriptor by which a Linux driver hands out its device's memory. The
     * descriptor stays yours, and has to be open only during a registration.
     */
    static DeviceMemory dmabuf(int descriptor, long offset, long size) {
        return new Dmabuf(descriptor, offset, size);
    }

    /** Memory that CUDA has allocated on the GPU with this index. */
    static DeviceMemory cuda(int device, long address, long size) {
        return new AtAddress(Interface.CUDA, device, address, size);
    }

    /** Memory that Neuron's runtime has allocated on the Trainium or Inferentia device with this index. */
    static DeviceMemory neuron(int device, long address, long size) {
        return new AtAddress(Interface.NEURON, device, address, size);
    }

    /** A vendor's library that gives out addresses of device memory. */
    enum Interface {
        /** NVIDIA's. */
        CUDA(Feature.CUDA_MEMORY),
        /** AWS's. */
        NEURON(Feature.NEURON_MEMORY);

        private final Feature feature;

        Interface(Feature feature) {
            this.feature = feature;
        }

        /** What a domain needs to register such memory. */
        public Feature feature() {
            return feature;
        }
    }

    /**
     * What {@link #dmabuf} gives.
     *
     * @param descriptor the file descriptor's number
     * @param offset where the bytes start in the dmabuf
     * @param size in bytes
     */
    record Dmabuf(int descriptor, long offset, long size) implements DeviceMemory {
        /** Checks the numbers. */
        public Dmabuf {
            requireAtLeast("a dmabuf's file descriptor", descriptor, 0);
            requireRange("offset", offset, 0, size);
        }

        @Override
        public String toString() {
            return size + " bytes at offset " + offset + " of the dmabuf with file descriptor " + descriptor;
        }
    }

    /**
     * What {@link #cuda} and {@link #neuron} give.
     *
     * @param allocator whose address it is
     * @param device the index of the device
     * @param address of the first byte
     * @param size in bytes
     */
    record AtAddress(Interface allocator, int device, long address, long size) implements DeviceMemory {
        /** Checks the numbers. */
        public AtAddress {
            requireNonNull(allocator, "allocator");
            requireAtLeast("a device's index", device, 0);
            requireRange("address", address, 1, size);
        }

        @Override
        public String toString() {
            return size + " bytes at the address 0x" + Long.toHexString(address) + " of " + allocator + " device "
                    + device;
        }
    }

    private static void requireRange(String startName, long start, long minStart, long size) {
        requireAtLeast("device memory's " + startName, start, minStart);
        if (size < 1 || size > 1L << 40) {
            throw new IllegalArgumentException("device memory's size must be from 1 byte to 1 TiB, not " + size);
        }
        if (start + size < 0) {
            throw new IllegalArgumentException(size + " bytes at the " + startName + " " + start + " overflow a long");
        }
    }

    private static void requireAtLeast(String what, long value, long min) {
        if (value < min) {
            throw new IllegalArgumentException(what + " must be at least " + min + ", not " + value);
        }
    }
}
