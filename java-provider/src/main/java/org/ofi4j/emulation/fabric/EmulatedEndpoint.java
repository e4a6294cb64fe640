package org.ofi4j.emulation.fabric;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.device.Device;
import org.ofi4j.emulation.device.MemoryRegion;
import org.ofi4j.emulation.device.QueuePair;
import org.ofi4j.emulation.device.WorkRequest;
import org.ofi4j.emulation.link.Link;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.ProviderEndpoint;

/** What an endpoint is on either fabric: a queue pair, its addresses, and where it reports. */
public abstract class EmulatedEndpoint implements ProviderEndpoint {
    /** Its device. */
    public final Device device;
    /** Its queue pair. */
    public final QueuePair queuePair;
    /** Its queues and counters. */
    public final EndpointBindings bindings;
    /** Its inserted addresses. */
    public final AddressVector addresses;

    /** Makes the queue pair, with {@code rnrRetry} unless the settings choose. */
    protected EmulatedEndpoint(
            Device device, EndpointBindings bindings, EndpointSettings settings, int rnrRetry, boolean unsolicited) {
        this.device = device;
        this.bindings = bindings;
        queuePair = device.createQueuePair(
                new Receives(), settings.rnrRetry < 0 ? rnrRetry : settings.rnrRetry, unsolicited);
        addresses = new AddressVector(queuePair);
    }

    /** The oldest receive for the device, for something of this sender and length, or null if there is none. */
    protected abstract @Nullable WorkRequest takeReceive(int sourceDevice, int sourceQp, int length);

    /** Takes what the device has completed, and does all that follows from it. */
    protected abstract void progress();

    /** Does the progress for one work request at once and returns true, if that needs no post. */
    protected abstract boolean tryFinish(WorkRequest work);

    /** The same for a send that is arriving, which then needs no receive for the device. */
    protected boolean tryTake(int sourceDevice, int sourceQp, ByteBuffer bytes, int at, int length) {
        return false;
    }

    /** Whether it has room for this arriving send. If so, it is asked for a receive next. */
    protected boolean admits(int sourceDevice, int sourceQp, ByteBuffer bytes, int at, int length) {
        return true;
    }

    /** When {@link #progress()} has something to do, if nothing else happens. */
    protected long progressDue() {
        return queuePair.completedCount() > 0 ? 0 : Link.NEVER;
    }

    /** Whether it needs no progress before the device completes something, or {@link EndpointBindings#askForProgress()}. */
    protected boolean isIdle() {
        return progressDue() == Link.NEVER;
    }

    /** Whether a transmit that cannot be aborted still uses a region. */
    protected boolean mustFinishWith(MemoryRegion region) {
        return false;
    }

    /** A region of the domain has closed. The endpoint may only take note, because a queue's sink may be running. */
    protected void onRegionClosed() {}

    /** Reports what the device received, or what a peer wrote with data. */
    protected final void reportArrival(WorkRequest work) {
        Entry entry = bindings.received(work.token, work.status);
        // libfabric tells neither the length nor the sender of a failed receive.
        boolean failed = work.status != EfaStatus.OK;
        entry.length = failed ? 0 : work.length;
        entry.data = work.data;
        entry.source = failed ? Entry.UNKNOWN_SOURCE : addresses.sourceOf(work);
        entry.flags =
                (work.hasData ? Entry.DATA : 0) | (work.opcode == WorkRequest.Opcode.WRITTEN ? Entry.REMOTE_WRITE : 0);
    }

    @Override
    public final byte[] address() {
        return RawAddress.of(device.gid(), queuePair);
    }

    @Override
    public int insert(byte[] address) {
        return addresses.insert(address);
    }

    @Override
    public void remove(int index) {
        addresses.remove(index);
    }

    @Override
    public void flush() {
        queuePair.ring();
        device.endBurst();
    }

    @Override
    public void close() {
        bindings.unbind(this);
        queuePair.close();
        addresses.close();
    }

    private final class Receives implements QueuePair.Owner {
        @Override
        public @Nullable WorkRequest takeReceive(int sourceDevice, int sourceQp, int length) {
            return EmulatedEndpoint.this.takeReceive(sourceDevice, sourceQp, length);
        }

        @Override
        public boolean hasRoomToReport() {
            return queuePair.completedCount() < bindings.receiveRoom();
        }

        @Override
        public boolean tryTake(int sourceDevice, int sourceQp, ByteBuffer bytes, int at, int length) {
            return bindings.isDriven() && EmulatedEndpoint.this.tryTake(sourceDevice, sourceQp, bytes, at, length);
        }

        @Override
        public boolean admits(int sourceDevice, int sourceQp, ByteBuffer bytes, int at, int length) {
            return EmulatedEndpoint.this.admits(sourceDevice, sourceQp, bytes, at, length);
        }

        @Override
        public boolean tryFinish(WorkRequest work) {
            return bindings.isDriven() && EmulatedEndpoint.this.tryFinish(work);
        }

        @Override
        public void onFirstCompleted() {
            bindings.askForProgress();
        }
    }
}
