package org.ofi4j.conformance.faulty;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.ofi4j.ErrorCode;
import org.ofi4j.OperationKind;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/** Bugs in the close of a region or an endpoint, and in a cancel. */
final class CloseBugs {
    private CloseBugs() {}

    @Bug(rule = "ABORT-1", fabric = "efa-direct", symptom = "entry for the transmits")
    static final class SwallowsAbortedTransmits extends Fault {
        @Override
        void deliver(Entry entry, Request request, Consumer<Entry> sink) {
            if (entry.error == ErrorCode.SUCCESS) {
                sink.accept(entry);
            }
        }
    }

    @Bug(rule = "ABORT-1", fabric = "efa-direct", symptom = "already ended")
    static final class CompletesAnAbortTwice extends Fault {
        @Override
        void deliver(Entry entry, Request request, Consumer<Entry> sink) {
            sink.accept(new Entry().copyFrom(entry));
            if (entry.error != ErrorCode.SUCCESS) {
                sink.accept(entry);
            }
        }
    }

    @Bug(rule = "ABORT-3", fabric = "efa-direct", symptom = "EINVAL/5")
    static final class BlamesTheLocalKey extends Fault {
        @Override
        void deliver(Entry entry, Request request, Consumer<Entry> sink) {
            if (entry.providerError == EfaStatus.BAD_REMOTE_ADDRESS) {
                entry.providerError = EfaStatus.BAD_LOCAL_KEY;
            }
            sink.accept(entry);
        }
    }

    @Bug(rule = "ABORT-7", symptom = "each matched receive")
    static final class StrandsAMatchedReceive extends Fault {
        @Override
        void deliver(Entry entry, Request request, Consumer<Entry> sink) {
            if (entry.error == ErrorCode.SUCCESS || request.kind != OperationKind.RECEIVE) {
                sink.accept(entry);
            }
        }
    }

    @Bug(rule = "ABORT-13", fabric = "efa-direct", symptom = "expected byte")
    static final class ReleasesARegionThatIsInUse extends Fault {
        @Override
        boolean closeRegion(FaultyRegion region) {
            return !outstanding.isEmpty() || region.real().tryClose();
        }
    }

    @Bug(rule = "SRX-1", symptom = "for the closed endpoint")
    static final class CancelsInsteadOfDiscarding extends Fault {
        @Override
        void closeEndpoint(FaultyEndpoint endpoint) {
            for (Posted posted : outstandingAt(endpoint)) {
                Entry entry = new Entry().reset(posted.request().token);
                entry.error = ErrorCode.ECANCELED;
                posted.queue().added.add(entry);
            }
            endpoint.real.close();
        }
    }

    @Bug(rule = "SRX-3", symptom = "expected byte")
    static final class WritesAfterTheClose extends Fault {
        private final List<ByteBuffer> dropped = new ArrayList<>();

        @Override
        void closeEndpoint(FaultyEndpoint endpoint) {
            outstandingAt(endpoint).stream()
                    .filter(posted -> posted.request().kind == OperationKind.RECEIVE)
                    .forEach(posted -> dropped.add(bytesOf(posted.request())));
            endpoint.real.close();
        }

        @Override
        void beforePoll() {
            dropped.stream().filter(ByteBuffer::hasRemaining).forEach(buffer -> buffer.put(0, (byte) 1));
        }
    }

    @Bug(rule = "SRX-4", symptom = "bytes kept")
    static final class LeaksItsPacketPool extends Fault {
        private final List<byte[]> pools = new ArrayList<>();

        @Override
        void settings(EndpointSettings settings) {
            pools.add(new byte[1 << 20]);
        }
    }

    @Bug(rule = "SRX-6", symptom = "context 2.*ECANCELED")
    static final class CancelsEveryReceive extends Fault {
        @Override
        void cancel(FaultyEndpoint endpoint, long token) {
            outstandingAt(endpoint).forEach(posted -> endpoint.real.cancel(posted.request().token));
        }
    }
}
