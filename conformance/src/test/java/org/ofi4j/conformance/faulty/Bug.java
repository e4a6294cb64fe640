package org.ofi4j.conformance.faulty;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Marks a {@link Fault} with one bug. The class's name is the value of {@code bug=} in a {@code faulty:} target. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
public @interface Bug {
    /** The rule that must catch it. */
    String rule();

    /** The fabric to run that rule on. */
    String fabric() default "efa";

    /** A pattern that the failure's reason must contain, so that no other failure passes for the catch. */
    String symptom();
}
