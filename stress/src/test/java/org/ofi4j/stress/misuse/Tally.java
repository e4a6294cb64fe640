package org.ofi4j.stress.misuse;

import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/** How often each thing happened, which shows that a run did more than bounce off the checks. Threads: any. */
final class Tally {
    static final String CALLS = "calls";
    static final String ACCEPTED = "accepted";
    static final String COMPLETED = "completed";

    private final Map<String, LongAdder> counts = new ConcurrentHashMap<>();

    void count(String what) {
        counter(what).increment();
    }

    long of(String what) {
        return counter(what).sum();
    }

    private LongAdder counter(String what) {
        return counts.computeIfAbsent(what, key -> new LongAdder());
    }

    @Override
    public String toString() {
        return new TreeMap<>(counts).toString();
    }
}
