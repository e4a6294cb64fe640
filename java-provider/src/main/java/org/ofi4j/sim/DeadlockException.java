package org.ofi4j.sim;

/**
 * Every thread of a simulation waits with no time limit, and nothing can progress. The message says who waits for what.
 */
public final class DeadlockException extends IllegalStateException {
    private static final long serialVersionUID = 1;

    DeadlockException(String message) {
        super(message);
    }
}
