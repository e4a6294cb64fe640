package org.ofi4j.bridge;

import java.lang.ref.Reference;
import java.security.SecureRandom;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Access;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.spi.Memory;
import org.ofi4j.spi.ProviderRegion;

/** One registration. */
final class NativeRegion implements ProviderRegion {
    /** Where the provider leaves keys to us, a peer must not be able to guess one, or find an old one valid again. */
    private static final SecureRandom KEYS = new SecureRandom();

    private static final String DEVICE_BYTES =
            " bytes of device memory (an adapter takes only a real device's, and the soft device only a stand-in)";

    private static final AtomicInteger OPEN = new AtomicInteger();
    /** Those that libfabric would not close. Their memory must stay, also after their domain has let go of them. */
    private static final Set<NativeRegion> UNCLOSED = ConcurrentHashMap.newKeySet();

    final long start;
    final long descriptor;

    private final NativeDomain domain;
    private final long handle;
    private final long sizeBytes;
    private final int access;
    private final long key;
    private final long remoteAddress;
    private final boolean writable;
    /** It is dropped at the close, because an endpoint's last request may go on naming this registration. */
    private @Nullable Memory memory;

    NativeRegion(NativeDomain domain, Memory memory, Set<Access> rights, boolean virtualAddresses) {
        this.domain = domain;
        this.memory = memory;
        start = memory.address();
        if (start == Memory.NO_ADDRESS) {
            throw new FabricException(
                    ErrorCode.EINVAL,
                    "these " + memory.size() + " bytes are not one run of addresses: allocate a region of this size in"
                            + " the native domain, and register that in the other");
        }
        sizeBytes = memory.size();
        access = (memory.isReadOnly() ? 0 : Shim.LOCAL_WRITE)
                | (rights.contains(Access.REMOTE_READ) ? Shim.REMOTE_READ : 0)
                | (rights.contains(Access.REMOTE_WRITE) ? Shim.REMOTE_WRITE : 0);
        long wantedKey = domain.settings.fabric().isEfa() ? 0 : KEYS.nextLong() >>> 1;
        boolean onDevice = memory.kind() == Memory.Kind.DEVICE;
        handle = onDevice
                ? memory.attachment(NativeDeviceMemory.class).register(domain, start, memory.size(), access)
                : Shim.regionOpen(domain.handle, start, memory.size(), access, wantedKey);
        if (handle == -ErrorCode.ENOMEM.number()) {
            throw new FabricException(
                    ErrorCode.ENOMEM,
                    "cannot register " + memory.size() + " bytes beside this process's " + OPEN.get()
                            + " registrations: the likely limit is the device's, or that of locked memory (ulimit -l)."
                            + " Close some regions");
        }
        ShimResults.check(handle, "register " + memory.size() + (onDevice ? DEVICE_BYTES : " bytes"));
        OPEN.incrementAndGet();
        descriptor = Shim.regionDescriptor(handle);
        key = Shim.regionKey(handle);
        remoteAddress = virtualAddresses ? start : 0;
        writable = rights.contains(Access.REMOTE_WRITE);
        countIfWritable(1);
    }

    /** Registers its bytes under its key in a {@link Subdomain}, and returns that registration. */
    long registerAlsoIn(long subdomain) {
        return ShimResults.check(
                Shim.regionOpen(subdomain, start, sizeBytes, access, key), "register " + sizeBytes + " bytes");
    }

    private void countIfWritable(int change) {
        if (writable && domain.drainer != null) {
            domain.drainer.countWritableRegion(change);
        }
    }

    @Override
    public long key() {
        return key;
    }

    @Override
    public long address() {
        return remoteAddress;
    }

    @Override
    public boolean tryClose() {
        int result;
        try {
            domain.subdomains.withdraw(this);
            result = Shim.regionClose(handle);
        } finally {
            Reference.reachabilityFence(memory);
        }
        if (result != -ErrorCode.EBUSY.number()) {
            countIfWritable(-1);
        }
        if (result == 0) {
            memory = null;
            OPEN.decrementAndGet();
            if (!UNCLOSED.isEmpty()) {
                UNCLOSED.remove(this);
            }
            return true;
        }
        UNCLOSED.add(this);
        if (result == -ErrorCode.EBUSY.number()) {
            return false;
        }
        ShimResults.warnIfFailed(result, "close a region");
        return true;
    }
}
