package org.ofi4j.internal;

import java.lang.System.Logger.Level;
import java.time.ZoneId;
import org.jspecify.annotations.Nullable;

/**
 * A log that never throws, since its callers are threads that must go on, often in a process that is short of
 * what the host's logger needs. Threads: any.
 */
public final class Log {
    private static final System.Logger LOGGER = System.getLogger("org.ofi4j");

    private Log() {}

    /** Reads the time zones that a first record needs. Without a free descriptor, the JDK would lose them for good. */
    @SuppressWarnings("ReturnValueIgnored") // The call is made for what it loads.
    public static void prepare() {
        if (LOGGER.isLoggable(Level.WARNING)) {
            ZoneId.systemDefault().getRules();
        }
    }

    /** Writes a record. If the logger fails, a warning or an error goes to the standard error. */
    public static void write(Level level, String message, @Nullable Throwable cause) {
        write(LOGGER, level, message, cause);
    }

    /** Does the same for another logger than the API's. */
    public static void write(System.Logger logger, Level level, String message, @Nullable Throwable cause) {
        try {
            logger.log(level, message, cause);
        } catch (RuntimeException | Error failure) {
            if (level.getSeverity() >= Level.WARNING.getSeverity()) {
                System.err.println("ofi4j could not log, because of " + failure + ": " + message
                        + (cause == null ? "" : ": " + cause));
            }
        }
    }
}
