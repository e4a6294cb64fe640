package org.ofi4j.emulation.device;

/** The peer broke the wire's rules, which costs it the connection. */
final class BadFrameException extends Exception {
    private static final long serialVersionUID = 1;

    BadFrameException(String rule) {
        super(rule);
    }
}
