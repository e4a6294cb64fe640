package org.ofi4j.bridge;

import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.function.Consumer;
import org.ofi4j.spi.Entry;

/** Entries that have left libfabric, or that the bridge made, and that no poll has taken yet. They are reused. */
final class EntryBuffer {
    private final ArrayDeque<Entry> entries = new ArrayDeque<>();
    private final ArrayDeque<Entry> spare = new ArrayDeque<>();

    int size() {
        return entries.size();
    }

    /** Appends a plain success, which the caller goes on to fill. */
    Entry add(long token) {
        Entry entry = spare.isEmpty() ? new Entry() : spare.removeLast();
        entries.addLast(entry);
        return entry.reset(token);
    }

    /** Removes the newest entry with this token, and returns whether there was one. */
    boolean removeNewest(long token) {
        for (Iterator<Entry> older = entries.descendingIterator(); older.hasNext(); ) {
            if (older.next().token == token) {
                older.remove();
                return true;
            }
        }
        return false;
    }

    /** Gives the sink up to {@code limit} entries, oldest first, and returns how many. The sink may add more. */
    int give(Consumer<Entry> sink, int limit) {
        int given = 0;
        for (; given < limit && !entries.isEmpty(); given++) {
            Entry entry = entries.removeFirst();
            sink.accept(entry);
            spare.addLast(entry);
        }
        return given;
    }
}
