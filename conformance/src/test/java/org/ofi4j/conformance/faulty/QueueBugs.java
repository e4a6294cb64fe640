package org.ofi4j.conformance.faulty;

import java.util.function.Consumer;
import org.ofi4j.ErrorCode;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.ProviderCounter;
import org.ofi4j.spi.Request;

/** Bugs in waits, completion queues and counters. */
final class QueueBugs {
    private QueueBugs() {}

    @Bug(rule = "WAIT-3", symptom = "the wait to end")
    static final class LosesASignal extends Fault {
        @Override
        void signal(FaultyQueue queue) {
            queue.real.wake();
        }
    }

    @Bug(rule = "WAIT-2", symptom = "time that it took")
    static final class GivesUpHalfway extends Fault {
        @Override
        boolean await(FaultyQueue queue, Consumer<Entry> sink, int limit, long nanos) throws InterruptedException {
            queue.real.await(sink, limit, nanos / 2);
            return true;
        }
    }

    @Bug(rule = "WAIT-9", symptom = "CPU time")
    static final class SpinsInAwait extends Fault {
        @Override
        boolean await(FaultyQueue queue, Consumer<Entry> sink, int limit, long nanos) throws InterruptedException {
            return queue.real.await(sink, limit, 0);
        }
    }

    @Bug(rule = "CQ-2", symptom = "entries, not only")
    static final class LosesTheEntryAfterAnError extends Fault {
        private boolean afterError;

        @Override
        void deliver(Entry entry, Request request, Consumer<Entry> sink) {
            boolean lose = afterError;
            afterError = entry.error != ErrorCode.SUCCESS;
            if (!lose) {
                sink.accept(entry);
            }
        }
    }

    @Bug(rule = "CQ-4", symptom = "already ended")
    static final class CompletesTwice extends Fault {
        @Override
        void deliver(Entry entry, Request request, Consumer<Entry> sink) {
            sink.accept(new Entry().copyFrom(entry));
            sink.accept(entry);
        }
    }

    @Bug(rule = "CQ-6", symptom = "the sender")
    static final class TakesAStrangerForTheFirstPeer extends Fault {
        @Override
        void deliver(Entry entry, Request request, Consumer<Entry> sink) {
            entry.source = Math.max(entry.source, 0);
            sink.accept(entry);
        }
    }

    @Bug(rule = "CNTR-1", symptom = "counts of successes")
    static final class CountsFailuresAsSuccesses extends Fault {
        @Override
        long read(ProviderCounter real, boolean errors) {
            return real.read(true) + (errors ? 0 : real.read(false));
        }
    }

    /** As libfabric's EFA provider does. */
    @Bug(rule = "CNTR-3", symptom = "below the threshold")
    static final class ReportsATimeoutAsSuccess extends Fault {
        @Override
        ErrorCode awaitCount(ProviderCounter real, long threshold, long failures, long nanos)
                throws InterruptedException {
            ErrorCode end = real.await(threshold, failures, nanos);
            return end == ErrorCode.ETIMEDOUT ? ErrorCode.SUCCESS : end;
        }
    }
}
