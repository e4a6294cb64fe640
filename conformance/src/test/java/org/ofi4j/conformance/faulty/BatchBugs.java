package org.ofi4j.conformance.faulty;

import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;
import org.ofi4j.ErrorCode;
import org.ofi4j.OperationKind;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/** Bugs that break what a group of domains relies on. */
final class BatchBugs {
    private BatchBugs() {}

    @Bug(rule = "BATCH-1", fabric = "efa-direct", symptom = "expected byte")
    static final class CutsALongWriteShort extends Fault {
        @Override
        boolean post(FaultyEndpoint endpoint, Request request) {
            if (request.kind == OperationKind.WRITE && request.length > 4096) {
                request.lengths[0] = --request.length;
            }
            return endpoint.forward(request);
        }
    }

    /** Reports each write at its post. */
    private abstract static class EarlyWrites extends Fault {
        private final Set<Long> reported = new HashSet<>();

        @Override
        boolean post(FaultyEndpoint endpoint, Request request) {
            boolean accepted = endpoint.forward(request);
            if (accepted && request.kind == OperationKind.WRITE) {
                reported.add(request.token);
                endpoint.transmits.added.add(new Entry().reset(request.token));
            }
            return accepted;
        }

        @Override
        void deliver(Entry entry, Request request, Consumer<Entry> sink) {
            if (!reported.remove(entry.token)) {
                sink.accept(entry);
            }
        }
    }

    @Bug(rule = "BATCH-2", fabric = "efa-direct", symptom = "expected byte")
    static final class LetsANoticeOvertakeItsBytes extends EarlyWrites {}

    /** A closed endpoint's work goes on. */
    private abstract static class LateClose extends Fault {
        @Override
        void closeEndpoint(FaultyEndpoint endpoint) {}
    }

    @Bug(rule = "BATCH-3", fabric = "efa-direct", symptom = "expected byte")
    static final class WritesAfterAnAbort extends LateClose {}

    @Bug(rule = "BATCH-4", fabric = "efa-direct", symptom = "expected byte")
    static final class LandsAFailedAdaptersBytesLate extends LateClose {}

    /** Reports each failed write as a success. */
    private abstract static class HiddenErrors extends Fault {
        @Override
        void deliver(Entry entry, Request request, Consumer<Entry> sink) {
            if (entry.error != ErrorCode.SUCCESS && request != null && request.kind == OperationKind.WRITE) {
                entry.reset(entry.token);
            }
            sink.accept(entry);
        }
    }

    @Bug(rule = "BATCH-5", fabric = "efa-direct", symptom = "must fail with ETIMEDOUT")
    static final class AnswersForADeadPeer extends HiddenErrors {}

    @Bug(rule = "BATCH-7", fabric = "efa-direct", symptom = "must fail with EINVAL")
    static final class HidesAClosedKey extends HiddenErrors {}
}
