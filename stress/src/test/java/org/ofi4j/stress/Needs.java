package org.ofi4j.stress;

import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.abort;

import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;

/** What a test cannot run without. Its absence is a loud skip, and a failure where {@code CI=true}. */
public final class Needs {
    private Needs() {}

    /** Skips or fails the test, because of what is missing. */
    public static void missing(String what) {
        if ("true".equals(System.getenv("CI"))) {
            fail("CI must be able to run this test, but " + what);
        }
        System.err.println("SKIPPED: " + what);
        abort(what);
    }

    /** Opens a target in a {@link Child}. If it is unavailable, the child ends and its test is {@link #missing}. */
    public static Domain openInChild(String target) {
        return openInChild(target, new DomainOptions());
    }

    public static Domain openInChild(String target, DomainOptions options) {
        try {
            return Domain.open(target, options);
        } catch (FabricException e) {
            if (e.code() == ErrorCode.ENODATA) {
                System.out.println(e.getMessage());
                System.exit(Child.UNAVAILABLE);
            }
            throw e;
        }
    }
}
