package org.ofi4j.spi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;

class MemoryTest {
    private static final long GIB = 1 << 30;

    @Test
    void memoryAboveTwoGibIsOneRunOfBytes() {
        Memory memory = Memory.allocate(3 * GIB + 5);
        byte[] bytes = {1, 2, 3, 4, 5, 6, 7, 8};
        for (long mark : new long[] {GIB, 2 * GIB, 3 * GIB}) {
            memory.put(mark - 3, bytes, 0, 8);

            assertThat(memory.view(mark, 5)).isEqualTo(ByteBuffer.wrap(bytes, 3, 5));
            assertThat(memory.slice(mark - 3, 8).view(0, 8)).isEqualTo(ByteBuffer.wrap(bytes));
            assertThat(memory.slice(7, 3 * GIB - 2).view(mark - 10, 8)).isEqualTo(ByteBuffer.wrap(bytes));
        }
        assertThatThrownBy(() -> memory.view(GIB - 1, Integer.MAX_VALUE)).hasMessageContaining("at most 1 GiB");
    }

    @Test
    void anAddressLeadsToTheSameBytes() {
        Memory memory = Memory.of(ByteBuffer.allocateDirect(64).position(8));
        memory.put(4, new byte[] {7}, 0, 1);

        assertThat(Memory.unsafeAt(memory.address(), 8).view(4, 1).get()).isEqualTo((byte) 7);
        assertThat(memory.slice(4, 8).address()).isEqualTo(memory.address() + 4);
        assertThat(memory.kind()).isEqualTo(Memory.Kind.HOST);
    }

    @Test
    void deviceMemoryHasAnAddressAndNoView() {
        Memory part = Memory.unsafeAt(GIB, 4 * GIB, Memory.Kind.DEVICE).slice(8, 16);

        assertThat(part.kind()).isEqualTo(Memory.Kind.DEVICE);
        assertThat(part.address()).isEqualTo(GIB + 8);
        assertThat(part.size()).isEqualTo(16);
        assertThatThrownBy(() -> part.view(0, 1)).hasMessageContaining("device memory has no view");
        assertThatThrownBy(() -> part.get(0, new byte[1], 0, 1)).hasMessageContaining("device memory has no view");
    }

    @Test
    void tooMuchIsRefusedWithTheSize() {
        assertThatThrownBy(() -> Memory.allocate(Long.MAX_VALUE))
                .isInstanceOfSatisfying(
                        FabricException.class, e -> assertThat(e.code()).isEqualTo(ErrorCode.ENOMEM))
                .hasMessageContaining(Long.toString(Long.MAX_VALUE));
    }
}
