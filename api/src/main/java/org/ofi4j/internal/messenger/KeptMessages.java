package org.ofi4j.internal.messenger;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.internal.core.CompletionRecord;
import org.ofi4j.internal.core.PeerHandle;

/**
 * Copies of the messages that the receive which they matched could not take, oldest first. Each goes to another
 * receive. The endpoint's lock guards it.
 */
final class KeptMessages {
    private final Set<Kept> messages = new LinkedHashSet<>();
    private final TransferTable table;
    private int reportedCount;

    private static final class Kept {
        final byte[] bytes;
        final @Nullable PeerHandle sender;
        /** It has failed a receive that was too short. Further short ones pass it by, so that it cannot block them. */
        boolean reported;

        Kept(Transfer<?> matched, CompletionRecord end) {
            bytes = new byte[(int) end.lengthBytes];
            sender = end.peer;
            requireNonNull(matched.region).range(0, bytes.length).get(0, bytes, 0, bytes.length);
        }

        /** Whether it would end this receive, with its bytes or with ETRUNC. */
        boolean isFor(Transfer<?> receive) {
            return !reported || bytes.length <= receive.lengthBytes;
        }
    }

    KeptMessages(TransferTable table) {
        this.table = table;
    }

    /** Takes the message in the block of a receive that is too short, or that has been given up. */
    void takeFrom(Transfer<?> receive, CompletionRecord end) {
        if (receive.settled) {
            passOn(new Kept(receive, end));
        } else {
            offer(new Kept(receive, end), receive);
        }
    }

    /** Ends a new receive if a message is for it, and returns whether one was. */
    boolean tryEnd(Transfer<?> receive, int capacity) {
        if (messages.isEmpty()) {
            return false;
        }
        for (Kept message : messages) {
            if (message.isFor(receive)) {
                messages.remove(message);
                reportedCount -= message.reported ? 1 : 0;
                offer(message, receive);
                return true;
            }
        }
        // Further messages then wait at their senders. One that is not reported took the place of a receive.
        if (reportedCount >= capacity) {
            throw receive.error(
                    ErrorCode.ETRUNC,
                    "is too short for each of the " + capacity + " messages or more that wait for a larger receive:"
                            + " take some first",
                    null);
        }
        return false;
    }

    /** Gives a message to the oldest pending receive that it is for, or else keeps it. */
    private void passOn(Kept message) {
        Transfer<?> receive =
                table.index.pendingReceives().filter(message::isFor).findFirst().orElse(null);
        if (receive != null && table.tryStop(receive)) {
            offer(message, receive);
        } else {
            messages.add(message);
            reportedCount += message.reported ? 1 : 0;
        }
    }

    /** Ends a receive that the target no longer fills. */
    private void offer(Kept message, Transfer<?> receive) {
        if (message.bytes.length <= receive.lengthBytes) {
            receive.makeRoom(message.bytes.length);
            receive.view().put(message.bytes);
            table.settle(receive, receive.toMessage(message.bytes.length, 0, message.sender), null);
        } else {
            table.settle(receive, null, receive.tooShort(message.bytes.length, null));
            message.reported = true;
            passOn(message);
        }
    }

    void clear() {
        messages.clear();
    }
}
