package org.ofi4j;

import java.lang.System.Logger.Level;
import java.time.ZoneId;
import org.jspecify.annotations.Nullable;

/**
 * The API's log. It never throws, since its callers are threads that must go on, often in a process that is short of
 * what the host's logger needs. Threads: any.
 */
final class Log {
    private static final System.Logger LOGGER = System.getLogger("org.ofi4j");

    private Log() {}

    /** Reads the time zones that a first record needs. Without a free descriptor, the JDK would lose them for good. */
    @SuppressWarnings("ReturnValueIgnored") // The call is made for what it loads.
    static void prepare() {
        if (LOGGER.isLoggable(Level.WARNING)) {
            ZoneId.systemDefault().getRules();
        }
    }

    /** Writes a record. If the logger fails, a warning or an error goes to the standard error. */
    static void write(Level level, String message, @Nullable Throwable cause) {
        try {
            LOGGER.log(level, message, cause);
        } catch (RuntimeException | Error failure) {
            if (level.getSeverity() >= Level.WARNING.getSeverity()) {
                System.err.println("ofi4j could not log, because of " + failure + ": " + message
                        + (cause == null ? "" : ": " + cause));
            }
        }
    }
}
