package org.ofi4j.internal.messenger;

import java.util.ArrayDeque;
import java.util.List;
import java.util.function.ObjIntConsumer;
import org.ofi4j.ErrorCode;
import org.ofi4j.internal.core.CompletionRecord;

/**
 * The messages that the provider keeps because they were too long for a receive. It tells of each only once, and then
 * lets short receives pass it by, so a receive without a buffer has to be made large enough from this record. The
 * endpoint's lock guards it.
 */
final class LongerMessages {
    /** A message whose sender has died is never received, so the oldest records have to go in the end. */
    private static final int MAX_RECORDS = 65_536;

    private record Longer(boolean tagged, long tag, long lengthBytes) {
        boolean isFor(Transfer<?> receive) {
            return receive.allocates() && receive.matches(tagged, tag) && lengthBytes <= receive.lengthBytes;
        }
    }

    private final ArrayDeque<Longer> messages = new ArrayDeque<>();

    boolean isEmpty() {
        return messages.isEmpty();
    }

    void onEnd(boolean tagged, CompletionRecord receive) {
        if (receive.error == ErrorCode.ETRUNC) {
            if (messages.size() == MAX_RECORDS) {
                messages.removeFirst();
            }
            messages.addLast(new Longer(tagged, receive.tag, receive.lengthBytes));
        } else if (receive.error == ErrorCode.SUCCESS && !messages.isEmpty()) {
            messages.remove(new Longer(tagged, receive.tag, receive.lengthBytes));
        }
    }

    /** Makes a receive that is not posted yet large enough for the oldest message that it is for. */
    void fitOldest(Transfer<?> receive) {
        if (receive.allocates()) {
            messages.stream()
                    .filter(message -> message.isFor(receive))
                    .findFirst()
                    .ifPresent(message -> receive.guessBytes = Math.max(receive.guessBytes, (int) message.lengthBytes));
        }
    }

    /** For each message, has the oldest receive that it is for enlarged if that is too short. */
    void fit(List<Transfer<?>> allocating, ObjIntConsumer<Transfer<?>> enlarge) {
        if (allocating.isEmpty()) {
            return;
        }
        for (Longer message : messages) {
            allocating.stream()
                    .filter(receive -> !receive.settled && message.isFor(receive))
                    .findFirst()
                    .filter(receive -> receive.guessBytes < message.lengthBytes)
                    .ifPresent(receive -> enlarge.accept(receive, (int) message.lengthBytes));
        }
    }
}
