package org.ofi4j.bridge;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs a test on each target that needs no hardware. They share one JVM, as they may in a user's program. */
@Retention(RetentionPolicy.RUNTIME)
@ParameterizedTest
@ValueSource(strings = {"native:tcp,guards=partial", "soft:efa", "native:shm,guards=partial", "soft:efa-direct"})
@interface Targets {}
