package org.ofi4j.conformance.runner;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.util.function.Supplier;
import org.ofi4j.FabricException;

/** The command cannot do what it was asked, and ends with status 2. */
public final class UsageException extends IllegalArgumentException {

    /** With a message that names the cause. */
    public UsageException(String message) {
        super(message);
    }

    /** With the exception behind it. */
    public UsageException(String message, Throwable cause) {
        super(message, cause);
    }

    /** Throws one unless a condition holds. */
    public static void unless(boolean valid, String message) {
        if (!valid) {
            throw new UsageException(message);
        }
    }

    /** Takes a step that checks the call, such as opening a named target. What that step refuses is a wrong call. */
    public static <T> T ifRefused(Supplier<T> step) {
        try {
            return step.get();
        } catch (IllegalArgumentException | FabricException e) {
            throw new UsageException(String.valueOf(e.getMessage()), e);
        }
    }

    /** For a file that cannot be used. {@code ifMissing} is what to say if it, or its folder, does not exist. */
    public static UsageException ofFile(String prefix, IOException cause, String ifMissing) {
        String why = cause instanceof AccessDeniedException ? "permission denied" : cause.getMessage();
        return new UsageException(prefix + ": " + (cause instanceof NoSuchFileException ? ifMissing : why), cause);
    }
}
