package org.ofi4j.bridge;

import java.util.Locale;
import java.util.Optional;
import org.ofi4j.DeviceMemory;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.spi.Memory;

/**
 * Device memory that the bridge can register. Threads: any.
 *
 * @param whole what the program described; a dmabuf has a descriptor of the bridge's own here
 * @param address by which operations and peers name its first byte
 */
record NativeDeviceMemory(DeviceMemory whole, long address) {
    /** A region may register again at its export or at a post, when the program's descriptor is another file's. */
    static Memory attach(DeviceMemory wanted) {
        if (wanted instanceof DeviceMemory.AtAddress at) {
            return Memory.onDevice(at.address(), at.size(), new NativeDeviceMemory(at, at.address()));
        }
        DeviceMemory.Dmabuf dmabuf = (DeviceMemory.Dmabuf) wanted;
        long size = dmabuf.size();
        int descriptor = (int) ShimResults.check(Shim.dmabufDuplicate(dmabuf.descriptor()), "register " + wanted);
        long address = Shim.dmabufReserve(dmabuf.offset(), size);
        if (address < 0) {
            Shim.dmabufRelease(descriptor, 0, 0);
            ShimResults.check(address, "find addresses for " + wanted);
        }
        DeviceMemory own = DeviceMemory.dmabuf(descriptor, dmabuf.offset(), size);
        return Memory.onDevice(address, size, new NativeDeviceMemory(own, address))
                .withPageDiscarder(() -> Shim.dmabufRelease(descriptor, address, size));
    }

    /** What libfabric's variable FI_HMEM and the key {@code hmem} call an interface. */
    static String nameOf(DeviceMemory.Interface allocator) {
        return allocator.name().toLowerCase(Locale.ROOT);
    }

    static String lacking(Libfabric library, DeviceMemory.Interface allocator) {
        return library + " lacks the interface " + allocator + ". It was built without it, as conda-forge's is, or it"
                + " finds no such device that the adapter can reach. Use the libfabric of AWS's"
                + " EFA installer, or leave hmem out and register a dmabuf";
    }

    /** Registers some of its bytes, and returns the shim's result. */
    long register(NativeDomain domain, long start, long size, int access) {
        if (whole instanceof DeviceMemory.Dmabuf dmabuf) {
            long offset = dmabuf.offset() + start - address;
            return Shim.regionOpenDmabuf(domain.handle, start, size, access, dmabuf.descriptor(), offset);
        }
        DeviceMemory.AtAddress at = (DeviceMemory.AtAddress) whole;
        // Without the interface, libfabric would register the address as one of the host's.
        if (!domain.settings.hmem().equals(Optional.of(at.allocator()))) {
            throw new FabricException(
                    ErrorCode.EOPNOTSUPP,
                    "cannot register " + at + ": this domain's " + domain.library + " lacks the interface "
                            + at.allocator() + ". Add hmem=" + nameOf(at.allocator()) + " to the target, which needs a"
                            + " libfabric that was built with it (conda-forge's was not), or register a dmabuf");
        }
        return Shim.regionOpenOnDevice(
                domain.handle, start, size, access, at.allocator().ordinal(), at.device());
    }
}
