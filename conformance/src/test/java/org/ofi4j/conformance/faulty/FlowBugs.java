package org.ofi4j.conformance.faulty;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.OperationKind;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/** Bugs in retries, batches and the report of a lost peer. */
final class FlowBugs {
    private FlowBugs() {}

    @Bug(rule = "RNR-2", fabric = "efa-direct", symptom = "ENORX")
    static final class NeverRetries extends Fault {
        @Override
        void settings(EndpointSettings settings) {
            settings.rnrRetry = 0;
        }
    }

    @Bug(rule = "RNR-3", fabric = "efa-direct", symptom = "entries at A")
    static final class IgnoresTheRetryCount extends Fault {
        @Override
        void settings(EndpointSettings settings) {
            settings.rnrRetry = -1;
        }
    }

    /** It keeps a batch until a flush, and forgets that a plain post ends one too. */
    @Bug(rule = "FLOW-4", symptom = "expected an entry")
    static final class LosesABatch extends Fault {
        private final List<Request> batch = new ArrayList<>();

        @Override
        boolean post(FaultyEndpoint endpoint, Request request) {
            if (request.has(Request.MORE)) {
                return batch.add(request);
            }
            batch.clear();
            return endpoint.forward(request);
        }

        @Override
        void flush(FaultyEndpoint endpoint) {
            batch.forEach(endpoint::forward);
            batch.clear();
            endpoint.real.flush();
        }
    }

    @Bug(rule = "FLOW-1", fabric = "efa-direct", symptom = "ENOMEM")
    static final class ThrowsWhenFull extends Fault {
        @Override
        boolean post(FaultyEndpoint endpoint, Request request) {
            if (outstandingAt(endpoint).size() >= 4) {
                throw new FabricException(ErrorCode.ENOMEM, "no packet is free");
            }
            return endpoint.forward(request);
        }
    }

    @Bug(rule = "PEER-1", fabric = "efa-direct", symptom = "expected ENOTCONN/9")
    static final class ClaimsToReachAClosedPeer extends Fault {
        @Override
        void deliver(Entry entry, Request request, Consumer<Entry> sink) {
            sink.accept(entry.providerError == EfaStatus.BAD_DESTINATION ? entry.reset(entry.token) : entry);
        }
    }

    @Bug(rule = "STALL-2", symptom = "expected an error")
    static final class DeliversPartOfAMessage extends Fault {
        @Override
        void deliver(Entry entry, Request request, Consumer<Entry> sink) {
            boolean cutOff = entry.providerError == EfaStatus.BAD_DESTINATION && request.kind == OperationKind.RECEIVE;
            sink.accept(cutOff ? entry.reset(entry.token) : entry);
        }
    }
}
