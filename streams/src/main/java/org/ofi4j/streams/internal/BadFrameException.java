package org.ofi4j.streams.internal;

/** A frame that has its stream's secret, and breaks the protocol. It costs that stream. */
final class BadFrameException extends Exception {
    private static final long serialVersionUID = 1;

    BadFrameException(String what) {
        super("the peer sent " + what);
    }

    static void unless(boolean valid, String what) throws BadFrameException {
        if (!valid) {
            throw new BadFrameException(what);
        }
    }
}
