package org.ofi4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DeviceMemoryTest {
    @ParameterizedTest
    @CsvSource({
        "-1, 8, 8, at least 0",
        "3, -1, 8, at least",
        "3, 8, 0, from 1 byte to 1 TiB",
        "3, 8, 1099511627777, from 1 byte to 1 TiB",
        "3, 9223372036854775800, 8, overflow"
    })
    void numbersThatNoMemoryHasAreNamed(int number, long start, long size, String cause) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> DeviceMemory.dmabuf(number, start, size))
                .withMessageContaining(cause);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> DeviceMemory.cuda(number, start, size))
                .withMessageContaining(cause);
    }

    @Test
    void aProviderWithoutTheFeatureNeverSeesIt() {
        try (Domain domain = Domain.open(new StubProvider(), "stub:stub", new DomainOptions())) {
            assertThatThrownBy(() -> domain.register(DeviceMemory.neuron(0, 1L << 40, 8)))
                    .hasFieldOrPropertyWithValue("code", ErrorCode.EOPNOTSUPP)
                    .hasMessageContaining("lacks DEVICE_MEMORY");
        }
    }

    @Test
    void aStandInRefusesUseAfterItsCloseAndItsViewsStayHarmless() {
        StandInDeviceMemory memory = StandInDeviceMemory.allocate(100);
        ByteBuffer view = memory.view(92, 8).putLong(0, 7);
        assertThatThrownBy(() -> memory.view(93, 8)).isInstanceOf(IndexOutOfBoundsException.class);

        memory.close();
        memory.close();

        assertThat(view.getLong(0)).isEqualTo(7);
        assertThatIllegalStateException().isThrownBy(memory::dmabuf);
        assertThatIllegalStateException().isThrownBy(() -> memory.view(0, 8));
        assertThatIllegalArgumentException().isThrownBy(() -> StandInDeviceMemory.allocate(0));
    }
}
