package org.ofi4j.group;

import java.util.ArrayDeque;
import java.util.List;
import java.util.TreeMap;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.group.ControlMessage.Notified;
import org.ofi4j.group.ControlMessage.Notify;

/** Numbers the notices to one peer, and repeats each until the peer has taken it. The peer drops the repeats. */
final class NoticeSender {
    /** A number is less than this ahead of the oldest unanswered one, which bounds what the peer has to remember. */
    static final int WINDOW = 64;

    /** The peer's, as it last reported. */
    long session;

    private final Initiator initiator;
    private final GroupThread thread;
    private final ArrayDeque<BatchRun> waiting = new ArrayDeque<>();
    private final TreeMap<Long, Sent> unanswered = new TreeMap<>();
    private long nextNumber;

    private static final class Sent {
        final BatchRun run;
        final long number;
        final long deadlineNanos;
        final RequestTimer timer = new RequestTimer();
        long session;
        /** The copies that the peer has not refused. */
        int copies;

        boolean refused;

        Sent(BatchRun run, long number, long deadlineNanos) {
            this.run = run;
            this.number = number;
            this.deadlineNanos = deadlineNanos;
        }
    }

    NoticeSender(Initiator initiator, GroupThread thread) {
        this.initiator = initiator;
        this.thread = thread;
        nextNumber = thread.noticesNumbered; // The peer may remember the numbers of an earlier session.
    }

    void add(BatchRun run) {
        waiting.addLast(run);
        initiator.requestReview();
    }

    /** Forgets the notice of a batch that has been stopped. */
    void remove(BatchRun run) {
        if (run.noticeSent) {
            unanswered.values().removeIf(sent -> sent.run.equals(run));
        } else {
            waiting.remove(run);
        }
    }

    void sendDue(long nowNanos) {
        while (!waiting.isEmpty() && (unanswered.isEmpty() || nextNumber - unanswered.firstKey() < WINDOW)) {
            BatchRun run = waiting.removeFirst();
            run.noticeSent = true;
            unanswered.put(nextNumber, new Sent(run, nextNumber++, nowNanos + thread.timeoutNanos));
            thread.noticesNumbered++;
        }
        for (Sent sent : List.copyOf(unanswered.values())) {
            if (nowNanos >= sent.deadlineNanos) {
                String why = sent.refused ? ", which has too many unread notices" : "";
                fail(
                        sent,
                        ErrorCode.ETIMEDOUT,
                        "the batch has landed, but its notice was not taken by " + initiator + why);
                continue;
            }
            Path path = sent.timer.due(initiator.paths, nowNanos, thread.adapterTimeoutNanos);
            if (path != null) {
                sent.session = sent.copies++ == 0 ? session : sent.session;
                long value = sent.run.batch.notice.orElseThrow();
                path.route.send(new Notify(sent.number, unanswered.firstKey(), sent.session, value));
            }
        }
    }

    /** Whether the peer has refused a notice for lack of room, and not taken it since. */
    boolean isRefused() {
        return unanswered.values().stream().anyMatch(sent -> sent.refused);
    }

    void onAnswer(Notified answer) {
        session = Math.max(session, answer.session());
        Sent sent = unanswered.get(answer.number());
        if (sent == null) {
            return;
        }
        initiator.requestReview();
        if (answer.taken()) {
            unanswered.remove(sent.number);
            initiator.onNoticeTaken(sent.run);
            return;
        }
        sent.copies--;
        sent.refused = answer.session() == sent.session;
        sent.timer.onAnswer(thread.clock.nowNanos + (sent.refused ? thread.reviewIntervalNanos : 0));
        if (!sent.refused && sent.copies > 0) { // The ended session may have taken another copy.
            fail(sent, ErrorCode.ECONNRESET, initiator + " closed its handle for this group during a batch's notice");
        }
    }

    private void fail(Sent sent, ErrorCode code, String why) {
        initiator.abandon(sent.run, new FabricException(code, why));
        initiator.requestReview();
    }
}
