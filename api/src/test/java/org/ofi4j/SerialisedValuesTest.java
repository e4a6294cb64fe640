package org.ofi4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.function.UnaryOperator;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ofi4j.internal.core.FabricAddress;
import org.ofi4j.internal.core.RegionDescriptor;

/** Addresses and region descriptors are stored by users, so these bytes must open for good. */
class SerialisedValuesTest {
    private static final String ADDRESS_V1 = "6f41010304656661c0ffee01";
    private static final String REGION_V1 = "6f520102" + "0403020100000000" + "00100000007f0000" + "0000000001000000";

    private static byte[] hex(String digits) {
        return HexFormat.of().parseHex(digits);
    }

    @Test
    void anAddressOfVersionOneOpens() {
        Address address = Address.fromBytes(hex(ADDRESS_V1));

        assertThat(address)
                .isEqualTo(new Address(new FabricAddress("efa", hex("c0ffee01"))))
                .hasToString("efa://c0ffee01");
        assertThat(address.toBytes()).isEqualTo(hex(ADDRESS_V1));
    }

    @Test
    void aDescriptorOfVersionOneOpens() {
        RemoteRegion region = RemoteRegion.fromBytes(hex(REGION_V1));

        assertThat(region).isEqualTo(new RemoteRegion(new RegionDescriptor(0x01020304, 0x7f0000001000L, 1L << 32, 2)));
        assertThat(region.allows(Access.REMOTE_WRITE)).isTrue();
        assertThat(region.allows(Access.REMOTE_READ)).isFalse();
        assertThat(region.toBytes()).isEqualTo(hex(REGION_V1));
    }

    @Test
    void valuesFollowEachOtherInABufferOfEitherOrder() {
        ByteBuffer buffer = ByteBuffer.allocate(100).put((byte) 9);
        Address.fromBytes(hex(ADDRESS_V1)).writeTo(buffer);
        RemoteRegion.fromBytes(hex(REGION_V1)).writeTo(buffer);
        buffer.flip().get();

        assertThat(Address.readFrom(buffer).toBytes()).isEqualTo(hex(ADDRESS_V1));
        assertThatThrownBy(() -> Address.readFrom(buffer)).hasMessageContaining("not an address");
        assertThat(RemoteRegion.readFrom(buffer).toBytes()).isEqualTo(hex(REGION_V1));
        assertThat(buffer.hasRemaining()).isFalse();
    }

    @ParameterizedTest
    @CsvSource({
        "'', cut short",
        "6f41010304656661c0ff, cut short",
        "6f41020304656661c0ffee01, version 2",
        "6f41010304656661c0ffee0100, stray bytes",
        "6f41010000, length",
        "0000000000, not an address"
    })
    void wrongBytesNameTheirFault(String digits, String fault) {
        assertThatThrownBy(() -> Address.fromBytes(hex(digits)))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(fault);
    }

    @Property(tries = 500, seed = "1")
    void changedBytesAreRefusedOrReadBackExactly(@ForAll int place, @ForAll byte value) {
        byte[] address = hex(ADDRESS_V1);
        byte[] region = hex(REGION_V1);
        address[Math.floorMod(place, address.length)] = value;
        region[Math.floorMod(place, region.length)] = value;

        assertThat(orRefused(address, bytes -> Address.fromBytes(bytes).toBytes()))
                .isEqualTo(address);
        assertThat(orRefused(region, bytes -> RemoteRegion.fromBytes(bytes).toBytes()))
                .isEqualTo(region);
    }

    private static byte[] orRefused(byte[] bytes, UnaryOperator<byte[]> roundTrip) {
        try {
            return roundTrip.apply(bytes);
        } catch (IllegalArgumentException refused) {
            return bytes;
        }
    }
}
