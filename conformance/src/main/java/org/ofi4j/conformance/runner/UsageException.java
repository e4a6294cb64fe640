package org.ofi4j.conformance.runner;

/** The command cannot do what it was asked, and ends with status 2. */
public final class UsageException extends RuntimeException {

    /** With a message that names the cause. */
    public UsageException(String message) {
        super(message);
    }

    /** With the exception behind it. */
    public UsageException(String message, Throwable cause) {
        super(message, cause);
    }
}
