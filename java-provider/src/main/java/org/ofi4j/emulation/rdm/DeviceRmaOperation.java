package org.ofi4j.emulation.rdm;

import org.ofi4j.OperationKind;
import org.ofi4j.emulation.device.Device;
import org.ofi4j.emulation.device.WorkRequest;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.Request;

/** A write or read that the device performs, one GiB after the other. */
final class DeviceRmaOperation extends RdmOperation {
    private final Request request = new Request();
    private long posted;
    private boolean begun;

    DeviceRmaOperation(RdmEndpoint endpoint) {
        super(endpoint);
    }

    void begin(Request from, RdmPeer peer) {
        start(peer, from.token, from.length);
        endpoint.gather(request.copyFrom(from), bytes);
        posted = 0;
        begun = false;
        advance();
    }

    @Override
    boolean waitsForPeer() {
        return false;
    }

    @Override
    void advance() {
        if (outstanding > 0) {
            return;
        }
        if (failure != EfaStatus.OK || (begun && posted == length)) {
            endpoint.bindings.transmitted(request.kind, token, failure);
            endpoint.operations.retire(this);
            return;
        }
        int step = (int) Math.min(length - posted, Device.MAX_RDMA_BYTES);
        boolean copies = request.has(Request.INJECT);
        WorkRequest work = endpoint.device.pool.take(copies ? step : 0);
        if (copies) {
            bytes.get(0, work.buffer, 0, step);
            work.addOwn(step);
        } else {
            work.segments.add(bytes, posted, step);
        }
        work.opcode = request.kind == OperationKind.READ ? WorkRequest.Opcode.READ : WorkRequest.Opcode.WRITE;
        work.key = (int) request.key;
        work.address = request.remoteAddress + posted;
        work.hasData = request.has(Request.DATA);
        work.data = request.data;
        posted += step;
        begun = true;
        endpoint.sender.post(this, work);
    }
}
