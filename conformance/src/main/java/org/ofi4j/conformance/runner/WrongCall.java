package org.ofi4j.conformance.runner;

/** The command cannot do what it was asked, and ends with status 2. */
final class WrongCall extends RuntimeException {
    private static final long serialVersionUID = 1;

    WrongCall(String message) {
        super(message);
    }

    WrongCall(String message, Throwable cause) {
        super(message, cause);
    }
}
