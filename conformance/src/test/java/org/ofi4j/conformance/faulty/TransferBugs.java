package org.ofi4j.conformance.faulty;

import java.util.function.Consumer;
import org.ofi4j.AtomicType;
import org.ofi4j.ErrorCode;
import org.ofi4j.OperationKind;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/** Bugs in what messages, tags, RMA and atomics carry. */
final class TransferBugs {
    private TransferBugs() {}

    @Bug(rule = "MSG-1", symptom = "expected byte")
    static final class CorruptsTheLastByte extends Fault {
        @Override
        void deliver(Entry entry, Request request, Consumer<Entry> sink) {
            if (request != null && request.kind == OperationKind.RECEIVE && entry.length > 4096) {
                bytesOf(request).put((int) entry.length - 1, (byte) 0);
            }
            sink.accept(entry);
        }
    }

    @Bug(rule = "MSG-2", symptom = "successful RECEIVE")
    static final class SendsOneSegment extends Fault {
        @Override
        boolean post(FaultyEndpoint endpoint, Request request) {
            if (request.kind == OperationKind.SEND && request.segments > 1) {
                request.segments = 1;
                request.length = request.lengths[0];
            }
            return endpoint.forward(request);
        }
    }

    @Bug(rule = "MSG-5", symptom = "expected remote data")
    static final class DropsRemoteData extends Fault {
        @Override
        boolean post(FaultyEndpoint endpoint, Request request) {
            request.flags &= ~Request.DATA;
            return endpoint.forward(request);
        }
    }

    @Bug(rule = "MSG-6", symptom = "expected ETRUNC")
    static final class TruncatesSilently extends Fault {
        @Override
        void deliver(Entry entry, Request request, Consumer<Entry> sink) {
            if (entry.error == ErrorCode.ETRUNC) {
                entry.reset(entry.token).length = request.length;
            }
            sink.accept(entry);
        }
    }

    @Bug(rule = "MSG-10", symptom = "another sender")
    static final class IgnoresTheNamedSender extends Fault {
        @Override
        boolean post(FaultyEndpoint endpoint, Request request) {
            if (request.kind == OperationKind.RECEIVE) {
                request.peer = Request.ANY_PEER;
            }
            return endpoint.forward(request);
        }
    }

    @Bug(rule = "TAG-1", symptom = "expected an entry")
    static final class ForgetsTheIgnoreMask extends Fault {
        @Override
        boolean post(FaultyEndpoint endpoint, Request request) {
            request.ignore = 0;
            return endpoint.forward(request);
        }
    }

    @Bug(rule = "TAG-3", symptom = "ENOMSG")
    static final class ConsumesWhatItPeeksAt extends Fault {
        @Override
        boolean post(FaultyEndpoint endpoint, Request request) {
            if (request.kind == OperationKind.PEEK && !request.has(Request.CLAIM)) {
                request.flags |= Request.DISCARD;
            }
            return endpoint.forward(request);
        }
    }

    @Bug(rule = "RMA-1", symptom = "expected byte|EINVAL/7")
    static final class WritesOneByteOff extends Fault {
        @Override
        boolean post(FaultyEndpoint endpoint, Request request) {
            if (request.kind == OperationKind.WRITE) {
                request.remoteAddress++;
            }
            return endpoint.forward(request);
        }
    }

    @Bug(rule = "ATOM-1", symptom = "after M(IN|AX)")
    static final class ComparesSignedAsUnsigned extends Fault {
        @Override
        boolean post(FaultyEndpoint endpoint, Request request) {
            if (request.atomicType == AtomicType.INT32) {
                request.atomicType = AtomicType.UINT32;
            }
            return endpoint.forward(request);
        }
    }
}
