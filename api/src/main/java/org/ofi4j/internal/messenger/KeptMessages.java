package org.ofi4j.internal.messenger;

import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The messages that wait in a messenger for a receive, oldest first. The endpoint's lock guards it. */
final class KeptMessages {
    private final Set<KeptMessage> messages = new LinkedHashSet<>();
    private final int capacity;
    private int reported;

    KeptMessages(int capacity) {
        this.capacity = capacity;
    }

    void add(KeptMessage message) {
        messages.add(message);
        reported += message.reported ? 1 : 0;
    }

    /** Only reported ones need a bound: each of the others took the place of a receive, and ends the next. */
    boolean isFull() {
        return reported >= capacity;
    }

    @Nullable
    KeptMessage takeFor(Transfer<?> receive) {
        if (messages.isEmpty()) {
            return null;
        }
        for (KeptMessage message : messages) {
            if (message.isFor(receive)) {
                messages.remove(message);
                reported -= message.reported ? 1 : 0;
                return message;
            }
        }
        return null;
    }

    void clear() {
        messages.clear();
        reported = 0;
    }
}
