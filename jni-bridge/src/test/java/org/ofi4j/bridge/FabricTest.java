package org.ofi4j.bridge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class FabricTest {
    private static byte[] socket(int first, int port) {
        ByteBuffer bytes =
                ByteBuffer.allocate(16).order(ByteOrder.nativeOrder()).putShort((short) 2);
        return bytes.putShort((short) port)
                .put(new byte[] {(byte) first, 0, 0, 1})
                .array();
    }

    @ParameterizedTest
    @EnumSource(Fabric.class)
    void anAddressOfAnotherLengthIsRefused(Fabric fabric) {
        assertThatThrownBy(() -> fabric.checkAddress(new byte[] {1, 2, 3}, socket(127, 1)))
                .hasMessageContainingAll("no address on " + fabric.label, "EINVAL");
    }

    @Test
    void anEfaAddressNeedsAGidAndLosesItsPadding() {
        byte[] ones = new byte[32];
        Arrays.fill(ones, (byte) 1);

        assertThat(HexFormat.of().formatHex(Fabric.EFA.checkAddress(ones, ones)))
                .isEqualTo("01".repeat(18) + "0000" + "01".repeat(4) + "00".repeat(8));
        assertThatThrownBy(() -> Fabric.EFA.checkAddress(new byte[32], ones)).hasMessageContaining("all zeros");
    }

    @Test
    void aTcpAddressNeedsAPortAndMustBeWithinReach() {
        byte[] own = socket(127, 1);

        assertThat(Fabric.TCP.checkAddress(socket(127, 2), own)).isEqualTo(socket(127, 2));
        assertThatThrownBy(() -> Fabric.TCP.checkAddress(socket(127, 0), own)).hasMessageContaining("with a port");
        assertThatThrownBy(() -> Fabric.TCP.checkAddress(socket(10, 2), own)).hasMessageContaining("only loopback");
    }

    @ParameterizedTest
    @ValueSource(strings = {"fi_shm://1:2:3", "fi_shm://../file\0", "file\0", "fi_shm://1:2:3\0more"})
    void aShmAddressNamesOnlyAnEndpoint(String name) {
        byte[] bytes = name.getBytes(StandardCharsets.ISO_8859_1);

        assertThatThrownBy(() -> Fabric.SHM.checkAddress(bytes, bytes)).hasMessageContaining("not the name");
    }
}
