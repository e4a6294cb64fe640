package org.ofi4j.stress.messenger;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.ofi4j.junit.FabricTest;

/** Runs a test on each target that needs no hardware. */
@Retention(RetentionPolicy.RUNTIME)
@FabricTest(
        on = {
            "sim:efa",
            "sim:efa-direct,profile=full",
            "java:efa,profile=full",
            "java:efa-direct,profile=full",
            "soft:efa",
            "soft:efa-direct",
            "native:tcp,guards=partial",
            "native:shm,guards=partial"
        })
@interface OnEveryTarget {}
