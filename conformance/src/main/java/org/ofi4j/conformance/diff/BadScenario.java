package org.ofi4j.conformance.diff;

/** A scenario that cannot be read, or cannot be run so that its outcome is independent of timing. */
final class BadScenario extends RuntimeException {

    /** It has no stack trace, because the generator and the shrinker find valid steps by trying. */
    BadScenario(String cause) {
        super(cause, null, false, false);
    }

    static void unless(boolean valid, String cause) {
        if (!valid) {
            throw new BadScenario(cause);
        }
    }

    BadScenario at(int line) {
        return new BadScenario("line " + line + ": " + getMessage());
    }
}
