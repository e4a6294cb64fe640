package org.ofi4j.bridge;

import static org.assertj.core.api.Assertions.assertThat;

import org.ofi4j.FabricException;
import org.ofi4j.spi.Target;

/** Lets the fuzzers reach the checks that stand before libfabric. No native code runs. */
public final class BridgeParsers {
    private static final byte[] ON_LOOPBACK = {2, 0, 1, 1, 127, 0, 0, 1};

    private BridgeParsers() {}

    public static Object target(Target target) {
        return TargetSettings.of(target);
    }

    /** libfabric reads an address without its length, so one that passes must be whole. */
    public static void address(byte[] raw) {
        for (Fabric fabric : Fabric.values()) {
            byte[] passed;
            try {
                passed = fabric.checkAddress(raw, ON_LOOPBACK);
            } catch (FabricException e) {
                continue;
            }
            switch (fabric) {
                case TCP -> assertThat(new int[] {passed.length, passed[4]}).containsExactly(16, 127);
                case SHM -> assertThat(passed).endsWith(0).doesNotContain('.');
                default -> assertThat(passed).hasSize(32);
            }
        }
    }
}
