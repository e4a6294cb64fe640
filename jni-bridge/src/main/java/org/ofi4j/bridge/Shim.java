package org.ofi4j.bridge;

import org.bytedeco.javacpp.annotation.Cast;
import org.bytedeco.javacpp.annotation.Name;
import org.bytedeco.javacpp.annotation.NoException;
import org.bytedeco.javacpp.annotation.Platform;
import org.bytedeco.javacpp.annotation.Raw;
import org.jspecify.annotations.Nullable;

/**
 * The calls and numbers of {@code ofi4j_shim.h}, which describes them. JavaCPP writes the JNI code from this class,
 * which it loads without the API on its class path.
 */
@Platform(include = "ofi4j_jni.h", library = "jniShim")
@NoException
final class Shim {
    static final int ORDERED = 1;
    static final int RESOURCE_MANAGEMENT = 1 << 1;
    static final int ATOMICS = 1 << 2;
    static final int NEVER_BLOCKS = 1 << 3;
    static final int SPILLS = 1 << 4;
    static final int EARLY_SHM = 1 << 5;
    static final int NO_SOLICITED_OPTION = 1 << 6;
    static final int DROPS_REPEATS = 1 << 7;
    static final int SPLITS_DATA = 1 << 8;
    static final int SERVES_PEERS = 1 << 9;
    static final int REMOVES_NEWEST_FIRST = 1 << 10;
    static final int HMEM = 1 << 11;
    static final int SUBDOMAIN = 1 << 12;

    static final int SAME_HOST_PEER = 1;
    static final int ON_SOFT_DEVICE = 1 << 1;
    static final int NARROW_ACCESS = 1 << 2;
    static final int SHARE_ADDRESS_HANDLES = 1 << 3;
    static final int UNLINK_AT_CLOSE = 1 << 4;

    static final int LOCAL_WRITE = 1;
    static final int REMOTE_READ = 1 << 1;
    static final int REMOTE_WRITE = 1 << 2;

    private Shim() {}

    static int bit(boolean value) {
        return value ? 1 : 0;
    }

    @Name("ofi4j_cause")
    static native String cause();

    @Name("ofi4j_library_open")
    static native long libraryOpen(String path);

    @Name("ofi4j_library_version")
    static native int libraryVersion(long library);

    @Name("ofi4j_library_release")
    static native String libraryRelease(long library);

    @Name("ofi4j_library_file")
    static native String libraryFile(long library);

    @Name("ofi4j_library_start")
    static native void libraryStart(long library, int options, String variables);

    @Name("ofi4j_library_devices")
    static native @Nullable String libraryDevices(long library, int fabric, String bind);

    @Name("ofi4j_soft_device_start")
    static native int softDeviceStart(
            String path, int adapters, String bind, String rdma, String dataPath, String limits);

    @Name("ofi4j_soft_device_sysfs")
    static native String softDeviceSysfs();

    @Name("ofi4j_soft_device_uses_rings")
    static native int softDeviceUsesRings();

    @Name("ofi4j_soft_device_settle")
    static native void softDeviceSettle();

    @Name("ofi4j_soft_device_configure")
    static native void softDeviceConfigure(long domain, int reorder, long seed);

    @Name("ofi4j_soft_device_hold")
    static native void softDeviceHold(long domain, int held);

    @Name("ofi4j_soft_device_kill")
    static native void softDeviceKill(long domain);

    @Name("ofi4j_soft_device_timeout")
    static native void softDeviceTimeout(long domain, long milliseconds);

    @Name("ofi4j_domain_open")
    static native long domainOpen(long library, int fabric, String device, String bind, int options);

    @Name("ofi4j_domain_fact")
    static native long domainFact(long domain, int fact);

    @Name("ofi4j_domain_device")
    static native String domainDevice(long domain);

    @Name("ofi4j_domain_provider")
    static native String domainProvider(long domain);

    @Name("ofi4j_domain_atomic_limit")
    static native int domainAtomicLimit(long domain, int operation, int type);

    @Name("ofi4j_domain_event")
    static native @Nullable String domainEvent(long domain);

    @Name("ofi4j_domain_close")
    static native int domainClose(long domain);

    @Name("ofi4j_memory_map")
    static native long memoryMap(long size);

    @Name("ofi4j_memory_unmap")
    static native void memoryUnmap(long address, long size);

    @Name("ofi4j_memory_remap")
    static native void memoryRemap(long address, long size);

    /** A direct buffer over memory that it does not own. */
    @Name("ofi4j_memory_view")
    @Raw(withEnv = true)
    static native Object memoryView(long address, int length);

    @Name("ofi4j_region_open")
    static native long regionOpen(long domain, long address, long size, int access, long key);

    @Name("ofi4j_dmabuf_duplicate")
    static native int dmabufDuplicate(int descriptor);

    @Name("ofi4j_dmabuf_reserve")
    static native long dmabufReserve(long offset, long size);

    @Name("ofi4j_dmabuf_release")
    static native void dmabufRelease(int descriptor, long address, long size);

    @Name("ofi4j_region_open_dmabuf")
    static native long regionOpenDmabuf(long domain, long address, long size, int access, int descriptor, long offset);

    @Name("ofi4j_region_open_on_device")
    static native long regionOpenOnDevice(long domain, long address, long size, int access, int allocator, int device);

    @Name("ofi4j_region_key")
    static native long regionKey(long region);

    @Name("ofi4j_region_descriptor")
    static native long regionDescriptor(long region);

    @Name("ofi4j_region_close")
    static native int regionClose(long region);

    @Name("ofi4j_queue_open")
    static native long queueOpen(long domain, int size, int wait);

    @Name("ofi4j_queue_has_descriptor")
    static native int queueHasDescriptor(long queue);

    @Name("ofi4j_queue_read")
    static native int queueRead(long queue, long records, int limit);

    @Name("ofi4j_queue_wait")
    static native int queueWait(long queue, long records, int limit, int milliseconds);

    @Name("ofi4j_queue_read_error")
    static native int queueReadError(long queue, long records);

    @Name("ofi4j_queue_signal")
    static native int queueSignal(long queue);

    @Name("ofi4j_queue_close")
    static native int queueClose(long queue);

    @Name("ofi4j_counter_open")
    static native long counterOpen(long domain, int wait);

    @Name("ofi4j_counter_read")
    static native long counterRead(long counter, int errors);

    @Name("ofi4j_counter_add")
    static native int counterAdd(long counter, int errors, long amount);

    @Name("ofi4j_counter_set")
    static native int counterSet(long counter, int errors, long value);

    @Name("ofi4j_counter_wait")
    static native int counterWait(long counter, long threshold, int milliseconds);

    @Name("ofi4j_counter_close")
    static native int counterClose(long counter);

    @Name("ofi4j_endpoint_open")
    static native long endpointOpen(
            long domain, long transmitQueue, long receiveQueue, int transmitSize, int receiveSize, int solicitedWrites);

    @Name("ofi4j_endpoint_count")
    static native int endpointCount(long endpoint, long counter, int kind);

    @Name("ofi4j_endpoint_enable")
    static native int endpointEnable(long endpoint, int rnrRetry, int multiReceiveMinimum, int homogeneous);

    @Name("ofi4j_endpoint_address")
    static native int endpointAddress(long endpoint, @Cast("void*") byte[] bytes, int room);

    @Name("ofi4j_endpoint_insert")
    static native int endpointInsert(long endpoint, @Cast("void*") byte[] bytes);

    @Name("ofi4j_endpoint_remove")
    static native int endpointRemove(long endpoint, int index);

    @Name("ofi4j_endpoint_cancel")
    static native int endpointCancel(long endpoint, long token);

    @Name("ofi4j_endpoint_owes")
    static native int endpointOwes(long endpoint);

    @Name("ofi4j_endpoint_close")
    static native int endpointClose(long endpoint);

    @Name("ofi4j_post_segment")
    static native void postSegment(long endpoint, int index, long address, long length, long descriptor);

    @Name("ofi4j_post_message")
    static native int postMessage(
            long endpoint,
            int kind,
            int flags,
            long token,
            int peer,
            int segments,
            long address,
            long length,
            long descriptor,
            long tag,
            long ignore,
            int data);

    @Name("ofi4j_post_rma")
    static native int postRma(
            long endpoint,
            int kind,
            int flags,
            long token,
            int peer,
            long address,
            long length,
            long descriptor,
            long key,
            long remoteAddress,
            int data);

    @Name("ofi4j_post_atomic")
    static native int postAtomic(
            long endpoint,
            int flags,
            long token,
            int peer,
            int segments,
            long address,
            int count,
            long descriptor,
            long key,
            long remoteAddress,
            int operation,
            int type);
}
