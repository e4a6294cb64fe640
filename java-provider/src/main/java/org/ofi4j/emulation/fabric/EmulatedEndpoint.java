package org.ofi4j.emulation.fabric;

import org.ofi4j.emulation.device.Device;
import org.ofi4j.emulation.device.QueuePair;
import org.ofi4j.emulation.device.Segments;
import org.ofi4j.emulation.device.ShortSend;
import org.ofi4j.emulation.device.WorkRequest;
import org.ofi4j.emulation.link.Link;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.Request;

/** What an endpoint is on either fabric: a queue pair, its addresses, and where it reports. */
public abstract class EmulatedEndpoint implements ProviderEndpoint, QueuePair.Owner {
    public final Device device;
    public final QueuePair queuePair;
    public final EndpointBindings bindings;
    public final AddressVector addresses;

    /** Makes the queue pair, with {@code rnrRetry} unless the settings choose. */
    @SuppressWarnings("this-escape") // The caller holds the device's lock, so nothing calls the owner yet.
    protected EmulatedEndpoint(
            EndpointBindings bindings, EndpointSettings settings, int rnrRetry, boolean unsolicited) {
        this.bindings = bindings;
        device = bindings.device;
        queuePair = device.createQueuePair(this, settings.rnrRetry < 0 ? rnrRetry : settings.rnrRetry, unsolicited);
        addresses = new AddressVector(queuePair);
    }

    /** Appends a request's segments to a list. */
    public final Segments gather(Request request, Segments into) {
        if (request.segments == 1) { // A loop would cost more than its body.
            return into.add(device.use(EmulatedRegion.regionOf(request, 0)), request.offsets[0], request.lengths[0]);
        }
        for (int i = 0; i < request.segments; i++) {
            into.add(device.use(EmulatedRegion.regionOf(request, i)), request.offsets[i], request.lengths[i]);
        }
        return into;
    }

    /** Gives a short send a request's bytes and returns true, unless they need a work request. */
    public final boolean trySetPayload(Request request, ShortSend send, int headerBytes) {
        int maxBytes = request.has(Request.INJECT) ? Device.MAX_INLINE_BYTES : ShortSend.MAX_BYTES;
        if (request.segments == 1 && request.length <= maxBytes - headerBytes) {
            send.setPayload(device.use(EmulatedRegion.regionOf(request, 0)), request.offsets[0], (int) request.length);
            return true;
        }
        return request.segments == 0;
    }

    /** Takes what the device has completed, and does all that follows from it. */
    protected void progress() {
        queuePair.drainCompleted();
    }

    /** When {@link #progress()} has something to do, if nothing else happens. */
    protected long progressDueNanos() {
        return queuePair.completedCount() > 0 ? 0 : Link.NEVER;
    }

    /** Gives back the work requests, keys and pins that it holds. Its queue pair has closed. */
    protected abstract void releaseAll();

    @Override
    public final boolean isPolled() {
        return bindings.isPolled();
    }

    @Override
    public final void askForProgress() {
        bindings.askForProgress();
    }

    @Override
    public final boolean hasRoomToReport() {
        return queuePair.completedCount() < bindings.receiveRoom();
    }

    /** Reports what the device received, or what a peer wrote with data. */
    protected final void reportArrival(WorkRequest work) {
        Entry entry = bindings.received(work.token, work.status);
        // libfabric tells neither the length nor the sender of a failed receive.
        boolean failed = work.status != EfaStatus.OK;
        entry.length = failed ? 0 : work.length;
        entry.data = work.data;
        entry.source = failed ? Entry.UNKNOWN_SOURCE : addresses.sourceOf(work.sourceDevice, work.sourceQp);
        entry.flags =
                (work.hasData ? Entry.DATA : 0) | (work.opcode == WorkRequest.Opcode.WRITTEN ? Entry.REMOTE_WRITE : 0);
    }

    @Override
    public final byte[] address() {
        return RawAddress.of(device.gid, queuePair);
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
    public final void close() {
        bindings.unbind();
        queuePair.close();
        addresses.close();
        releaseAll();
        device.pool.forgetOwners();
        assert device.hasNoLeak() : "a work request was never given back";
    }
}
