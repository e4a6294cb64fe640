package org.ofi4j.emulation.link;

import java.lang.System.Logger.Level;
import java.time.ZoneId;
import org.jspecify.annotations.Nullable;

/**
 * The emulation's log. It never throws: it is called in the middle of a device's work, and often when the process is
 * short of what the host's logger needs. Threads: any.
 */
public final class EmulationLog {
    private static final System.Logger LOGGER = System.getLogger("org.ofi4j.emulation");

    private EmulationLog() {}

    /**
     * Opens the files that a first record would. The JDK reads its time zones once: if it has no descriptor then, they
     * are lost to the whole process.
     */
    @SuppressWarnings("ReturnValueIgnored") // The call is made for what it loads.
    public static void prepare() {
        if (LOGGER.isLoggable(Level.WARNING)) {
            ZoneId.systemDefault().getRules();
        }
    }

    public static void write(Level level, String message) {
        write(level, message, null);
    }

    /** Writes a record with its cause. If the logger fails, a warning or an error goes to the standard error. */
    public static void write(Level level, String message, @Nullable Throwable cause) {
        try {
            LOGGER.log(level, message, cause);
        } catch (Throwable failure) {
            if (level.getSeverity() >= Level.WARNING.getSeverity()) {
                System.err.println("ofi4j: " + message + (cause == null ? "" : ": " + cause) + " (the logger threw "
                        + failure + ")");
            }
        }
    }
}
