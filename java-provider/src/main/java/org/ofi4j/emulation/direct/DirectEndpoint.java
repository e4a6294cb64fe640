package org.ofi4j.emulation.direct;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.OperationKind;
import org.ofi4j.WaitCause;
import org.ofi4j.emulation.device.Device;
import org.ofi4j.emulation.device.QueuePair;
import org.ofi4j.emulation.device.Route;
import org.ofi4j.emulation.device.ShortSend;
import org.ofi4j.emulation.device.WorkRequest;
import org.ofi4j.emulation.fabric.EmulatedEndpoint;
import org.ofi4j.emulation.fabric.EndpointBindings;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/** An endpoint of {@code efa-direct}: one operation is one work request, with nothing between it and the device. */
public final class DirectEndpoint extends EmulatedEndpoint {
    private final ArrayDeque<WorkRequest> receives = new ArrayDeque<>();
    /** How many of the receives the device knows of. The others wait in a batch. */
    private int rung;

    public DirectEndpoint(EndpointBindings bindings, EndpointSettings settings) {
        super(bindings, settings, QueuePair.RETRY_FOR_EVER, settings.unsolicitedWriteReceive);
    }

    @Override
    public boolean post(Request request) {
        if (request.kind == OperationKind.SEND && !request.has(Request.DATA | Request.MORE)) {
            Route route = addresses.route(request.peer);
            ShortSend send = route.nextSend();
            send.setHeader(request.token, 0, 0, 0, 0, 0);
            if (trySetPayload(request, send, 0)) {
                queuePair.send(route, send, false);
                return true;
            }
        }
        WorkRequest work = device.pool.take(Device.MAX_INLINE_BYTES);
        work.token = request.token;
        gather(request, work.segments);
        if (request.kind == OperationKind.RECEIVE) {
            receives.addLast(work);
            rung = request.has(Request.MORE) ? rung : receives.size();
            return true;
        }
        work.as(
                switch (request.kind) {
                    case WRITE -> WorkRequest.Opcode.WRITE;
                    case READ -> WorkRequest.Opcode.READ;
                    default -> WorkRequest.Opcode.SEND;
                });
        if (request.kind == OperationKind.SEND && request.length <= Device.MAX_INLINE_BYTES) {
            work.segments.get(0, work.buffer, 0, (int) request.length);
            work.segments.clear();
            work.addOwn((int) request.length);
        }
        work.key = (int) request.key;
        work.address = request.remoteAddress;
        if (request.has(Request.PROBE)) {
            work.asProbe();
        }
        work.hasData = request.has(Request.DATA);
        work.data = request.data;
        if (request.has(Request.MORE)) {
            queuePair.post(addresses.route(request.peer), work);
        } else {
            queuePair.postAndRing(addresses.route(request.peer), work);
        }
        return true;
    }

    @Override
    public void flush() {
        rung = receives.size();
        super.flush();
    }

    @Override
    public void explain(ObjLongConsumer<WaitCause> causes) {
        bindings.explain(causes);
        queuePair.explain((work, cause) -> {
            if (work.token != Entry.NO_TOKEN) {
                causes.accept(cause, work.token);
            }
        });
        receives.stream().skip(rung).forEach(work -> causes.accept(WaitCause.OPEN_BATCH, work.token));
    }

    @Override
    public void cancel(long token) {
        throw new FabricException(ErrorCode.ENOSYS, "efa-direct cannot cancel a receive");
    }

    @Override
    public @Nullable WorkRequest takeReceive(int sourceDevice, int sourceQp, int length) {
        if (rung == 0) {
            return null;
        }
        rung--;
        return receives.removeFirst();
    }

    @Override
    public boolean tryReceiveInPlace(int sourceDevice, int sourceQp, ByteBuffer bytes, int at, int length) {
        WorkRequest receive = rung == 0 ? null : receives.getFirst();
        if (receive == null
                || length > receive.segments.length()
                || !receive.segments.isLive()
                || !device.reorder.tryPass()) {
            return false;
        }
        rung--;
        receives.removeFirst().segments.put(0, bytes, at, length);
        Entry entry = bindings.received(receive.token, EfaStatus.OK);
        entry.length = length;
        entry.source = addresses.sourceOf(sourceDevice, sourceQp);
        bindings.count(OperationKind.RECEIVE, false);
        device.pool.give(receive);
        return true;
    }

    @Override
    public void onSent(Route route, long token) {
        bindings.transmitted(OperationKind.SEND, token, EfaStatus.OK);
    }

    @Override
    public void onCompleted(WorkRequest work) {
        switch (work.opcode) {
            case SEND -> bindings.transmitted(OperationKind.SEND, work.token, work.status);
            case WRITE -> bindings.transmitted(OperationKind.WRITE, work.token, work.status);
            case READ -> bindings.transmitted(OperationKind.READ, work.token, work.status);
            case PROBE -> bindings.probed(work.token, work.status);
            case WRITTEN -> reportArrival(work);
            case RECEIVE -> {
                bindings.count(OperationKind.RECEIVE, work.status != EfaStatus.OK);
                reportArrival(work);
            }
        }
        device.pool.give(work);
    }

    @Override
    protected void releaseAll() {
        receives.forEach(device.pool::give);
        receives.clear();
    }
}
