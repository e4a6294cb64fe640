package org.ofi4j.bridge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Access;
import org.ofi4j.Adapter;
import org.ofi4j.Domain;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.Operation;
import org.ofi4j.Region;
import org.ofi4j.spi.DeviceControl;

class SoftAdaptersTest {
    private static final int SIZE = 100_000;
    private static final EndpointOptions SMALL =
            new EndpointOptions().transmitDepth(16).receiveDepth(16);

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "devices=32,numa=1,rank=17 | 16 | soft_17-rdm | soft_16-rdm at PCI 0000:51:00.0 on NUMA node 1",
                "devices=32,near=28:00.0,rank=2 | 4 | soft_6-rdm | soft_4-rdm at PCI 0000:21:00.0 on NUMA node 0",
                "devices=32,device=soft_31-rdm | 32 | soft_31-rdm | soft_0-rdm at PCI 0000:11:00.0 on NUMA node 0",
                "devices=4,numa=1 | 2 | soft_2-rdm | soft_2-rdm at PCI 0000:51:00.0 on NUMA node 1",
                "rank=1 | 1 | soft_0-rdm | soft_0-rdm"
            })
    void theKeysChooseAmongThem(String keys, int considered, String taken, String first) {
        for (String target : List.of("soft:efa," + keys, "soft:efa-direct," + keys)) {
            try (Domain domain = Pair.open(target)) {
                List<Adapter> adapters = Domain.adapters(target);

                assertThat(domain.capabilities().ioPath()).endsWith(" " + taken);
                assertThat(adapters).hasSize(considered).first().hasToString(first);
                assertThat(adapters).map(Adapter::pciAddress).doesNotHaveDuplicates();
            }
        }
    }

    @Test
    void aWrongNumberOrPlaceIsNamed() {
        Pair.open("soft:efa,devices=4,rank=0").close();

        assertThatThrownBy(() -> Domain.open("soft:efa,devices=0")).hasMessageContaining("from 1 to 32, not 0");
        assertThatThrownBy(() -> Domain.open("soft:efa,devices=33")).hasMessageContaining("from 1 to 32, not 33");
        assertThatThrownBy(() -> Domain.open("soft:efa,devices=4,numa=2")).hasMessageContaining("only [0, 1]");
        assertThatThrownBy(() -> Domain.open("soft:efa,devices=4,device=soft_4-rdm"))
                .hasMessageContaining("no device soft_4-rdm");
        assertThatThrownBy(() -> Domain.open("native:efa,devices=4")).hasMessageContaining("unknown key 'devices'");
    }

    @ParameterizedTest
    @ValueSource(strings = {"soft:efa", "soft:efa-direct"})
    void eachReachesEachAndOneFailsAlone(String fabric) {
        List<Pair.Side> sides = IntStream.of(0, 1, 10, 31)
                .mapToObj(index -> new Pair.Side(fabric + ",devices=32,rank=" + index, SMALL))
                .toList();
        try {
            sides.forEach(
                    from -> sides.forEach(to -> assertThat(write(from, to)).isEqualTo(ErrorCode.SUCCESS)));

            sides.get(3).domain.extension(DeviceControl.class).orElseThrow().kill();

            assertThat(write(sides.get(0), sides.get(3))).isNotEqualTo(ErrorCode.SUCCESS);
            assertThat(write(sides.get(0), sides.get(2))).isEqualTo(ErrorCode.SUCCESS);
        } finally {
            sides.forEach(side -> side.domain.close());
        }
    }

    private static ErrorCode write(Pair.Side from, Pair.Side to) {
        Pair pair = new Pair(from, to);
        try (Region source = from.patterned(SIZE);
                Region target = to.domain.allocate(SIZE, Access.REMOTE_WRITE)) {
            pair.post(from, new Operation().write(from.peer, source, 0, SIZE, target.export(), 0));
            ErrorCode error = pair.take(from, 1).get(0).error();
            if (error == ErrorCode.SUCCESS) {
                assertThat(Pair.bytes(target, 0, SIZE)).isEqualTo(Pair.pattern(SIZE));
            }
            return error;
        }
    }
}
