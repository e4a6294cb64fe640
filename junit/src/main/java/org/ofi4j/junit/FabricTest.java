package org.ofi4j.junit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.TestTemplate;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;

/**
 * Runs a test once for each target, profile and seed. The test, and its before and after methods, may take these:
 *
 * <ul>
 *   <li>a {@link Node}: a domain with a queue and an endpoint, which knows the other nodes of the run;
 *   <li>a bare {@link Domain};
 *   <li>the {@link Fabric} of the run, which makes more of both.
 * </ul>
 *
 * All are closed afterwards. The test fails if it leaves a region or an endpoint of its own open in a domain that it
 * has not closed. A failure names the target that replays it: set the JUnit parameter or system property {@value #ONLY}
 * to run each test on that target alone.
 *
 * <p>A target that is unavailable is skipped, but fails if the environment has {@code CI=true}, unless it is hardware.
 */
@Documented
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
@TestTemplate
@ExtendWith(FabricExtension.class)
// Tests that name one simulation would share it if they ran in parallel.
@ResourceLock("org.ofi4j")
public @interface FabricTest {
    /** The configuration parameter that replaces the targets of all tests by one. */
    String ONLY = "ofi4j.test.target";

    /** The targets. */
    String[] on() default "sim:efa";

    /** Runs with the seeds from 0 up to below this, on each {@code sim:}, {@code java:} or {@code soft:} target. */
    int seeds() default 1;

    /** Runs with these profiles, on each {@code sim:} or {@code java:} target. */
    String[] profiles() default {"full", "2.6"};

    /** Whether the domains offer atomics: see {@link DomainOptions#unsafeAtomics(boolean)}. */
    boolean unsafeAtomics() default false;
}
