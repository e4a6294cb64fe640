package org.ofi4j.emulation;

import org.ofi4j.DeviceMemory;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.internal.memory.Dmabufs;
import org.ofi4j.internal.memory.StandIn;
import org.ofi4j.spi.Memory;

/** Device memory as the emulation has it: host memory that only the emulated device gets to see. */
record EmulatedDeviceMemory(Memory bytes) {
    /** Any will do, since it only tells where a slice starts. */
    private static final long ADDRESS = 1L << 40;

    static Memory attach(DeviceMemory wanted) {
        Memory bytes = wanted instanceof DeviceMemory.AtAddress at
                ? StandIn.bytesAt(at.address(), at.size())
                : Dmabufs.bytesOf((DeviceMemory.Dmabuf) wanted);
        if (bytes == null) {
            throw new FabricException(
                    ErrorCode.EINVAL,
                    "cannot register " + wanted
                            + ": no open StandInDeviceMemory has them all, and the emulation reaches"
                            + " no real device");
        }
        return Memory.onDevice(ADDRESS, wanted.size(), new EmulatedDeviceMemory(bytes));
    }

    /** The bytes behind memory of either kind. */
    static Memory bytesOf(Memory memory) {
        return memory.kind() == Memory.Kind.HOST
                ? memory
                : memory.attachment(EmulatedDeviceMemory.class).bytes.slice(memory.address() - ADDRESS, memory.size());
    }
}
