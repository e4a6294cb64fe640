package org.ofi4j.conformance.rules;

import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.Port;

/** A block between two margins that nothing may write. */
record Framed(Block whole, Block block) {
    /** Odd, so that the block is not aligned. */
    private static final int MARGIN = 13;

    static Framed blank(Port port, long size) {
        Block whole = port.blank(size + 2 * MARGIN);
        return new Framed(whole, whole.slice(MARGIN, size));
    }

    void assertHolds(Block expected) {
        block.assertHolds(expected);
        assertFrameBlank();
    }

    void assertFrameBlank() {
        whole.slice(0, MARGIN).assertBlank();
        whole.slice(MARGIN + block.size(), MARGIN).assertBlank();
    }
}
