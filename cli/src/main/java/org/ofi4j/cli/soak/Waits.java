package org.ofi4j.cli.soak;

import java.util.concurrent.TimeUnit;

/**
 * How long the steady client's exchanges have taken, each from its first post to its checked end.
 *
 * @param slow how many took a second or more
 * @param longest what the longest was, in words
 */
record Waits(long exchanges, long slow, long longestMillis, String longest) {
    static final Waits NONE = new Waits(0, 0, 0, "none");

    static Waits fromLine(String line) {
        String[] words = line.split(" ", 4);
        return new Waits(Long.parseLong(words[0]), Long.parseLong(words[1]), Long.parseLong(words[2]), words[3]);
    }

    String toLine() {
        return exchanges + " " + slow + " " + longestMillis + " " + longest;
    }

    Waits plus(long nanos, String exchange) {
        long millis = TimeUnit.NANOSECONDS.toMillis(nanos);
        return new Waits(
                exchanges + 1,
                slow + (nanos >= TimeUnit.SECONDS.toNanos(1) ? 1 : 0),
                Math.max(millis, longestMillis),
                millis > longestMillis ? exchange : longest);
    }
}
