package org.ofi4j.internal;

import java.lang.System.Logger.Level;
import java.time.ZoneId;
import org.jspecify.annotations.Nullable;

/**
 * The library's logs. They never throw, since their callers are threads that must go on, often in a process that is
 * short of what the host's logger needs. Threads: any.
 */
@SuppressWarnings("ImmutableEnumChecker") // A logger's state is the host's.
public enum Log {
    API("org.ofi4j"),
    EMULATION("org.ofi4j.emulation"),
    BRIDGE("org.ofi4j.bridge");

    private final System.Logger logger;

    Log(String name) {
        logger = System.getLogger(name);
    }

    /** Reads the time zones that a first record needs. Without a free descriptor, the JDK would lose them for good. */
    @SuppressWarnings("ReturnValueIgnored") // The call is made for what it loads.
    public void prepare() {
        if (logger.isLoggable(Level.WARNING)) {
            ZoneId.systemDefault().getRules();
        }
    }

    public void warn(String message) {
        write(Level.WARNING, message, null);
    }

    /** Writes a record. If the logger fails, a warning or an error goes to the standard error. */
    public void write(Level level, String message, @Nullable Throwable cause) {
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
