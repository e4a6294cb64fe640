package org.ofi4j.cli.soak;

import java.io.Serializable;
import java.util.concurrent.TimeUnit;

/**
 * How long the steady client's exchanges have taken, each from its first post to its checked end.
 *
 * @param slow how many took a second or more
 * @param longest what the longest was, in words
 */
record ExchangeTimes(long exchanges, long slow, long longestMillis, String longest) implements Serializable {
    static final ExchangeTimes NONE = new ExchangeTimes(0, 0, 0, "none");

    ExchangeTimes plus(long nanos, String exchange) {
        long millis = TimeUnit.NANOSECONDS.toMillis(nanos);
        return new ExchangeTimes(
                exchanges + 1,
                slow + (nanos >= TimeUnit.SECONDS.toNanos(1) ? 1 : 0),
                Math.max(millis, longestMillis),
                millis > longestMillis ? exchange : longest);
    }
}
