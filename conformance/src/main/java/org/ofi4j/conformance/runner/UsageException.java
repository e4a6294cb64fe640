package org.ofi4j.conformance.runner;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;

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

    /** For a file that cannot be used. {@code ifMissing} is what to say if it, or its folder, does not exist. */
    public static UsageException ofFile(String prefix, IOException cause, String ifMissing) {
        String why = cause instanceof AccessDeniedException ? "permission denied" : cause.getMessage();
        return new UsageException(prefix + ": " + (cause instanceof NoSuchFileException ? ifMissing : why), cause);
    }
}
