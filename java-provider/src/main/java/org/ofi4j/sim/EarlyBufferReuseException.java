package org.ofi4j.sim;

/** The bytes of a send or write changed before its completion. The message names the place of its post. */
public final class EarlyBufferReuseException extends IllegalStateException {
    private static final long serialVersionUID = 1;

    EarlyBufferReuseException(String message) {
        super(message);
    }
}
