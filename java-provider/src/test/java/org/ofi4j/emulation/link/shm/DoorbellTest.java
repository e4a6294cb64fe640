package org.ofi4j.emulation.link.shm;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.ofi4j.emulation.link.GatherList;

@EnabledOnOs(OS.LINUX)
class DoorbellTest {
    private final ByteBuffer bytes = ByteBuffer.allocateDirect(32);
    private final Doorbell doorbell = requireNonNull(Doorbell.tryCreate());
    private final SharedRings reader;
    private final SharedRings writer;
    private int wakeUps;

    DoorbellTest() throws IOException {
        reader = SharedRings.create(bytes, 0);
        writer = requireNonNull(SharedRings.open(bytes, 0));
        reader.unlink();
        writer.wakePeerBy(() -> wakeUps++);
    }

    @AfterEach
    void close() {
        reader.unmap();
        writer.unmap();
        doorbell.close();
    }

    @Test
    void aParkedRingsWriterSetsItsBitOnceInsteadOfWaking() {
        for (int slot : new int[] {0, 63, 64, Doorbell.SLOTS - 1}) {
            assertThat(reader.in.prepareToPark(doorbell, slot)).isTrue();
            assertThat(slotsRungByAWrite()).containsExactly(slot);
            assertThat(slotsRungByAWrite()).isEmpty();
        }
        assertThat(wakeUps).isZero();
    }

    @Test
    void aReaderThatGoesToSleepAfterParkingIsWoken() {
        reader.in.prepareToPark(doorbell, 1);
        reader.prepareToSleep(false);

        assertThat(slotsRungByAWrite()).isEmpty();
        assertThat(wakeUps).isOne();
    }

    @Test
    void aWriterWakesAReaderThatNamesNoValidDoorbell() {
        reader.in.prepareToPark(doorbell, Doorbell.SLOTS);
        assertThat(slotsRungByAWrite()).isEmpty();

        reader.in.prepareToPark(doorbell, 1);
        reader.in.buffer().putLong(Ring.DOORBELL_NUMBER, doorbell.number + 2);
        assertThat(slotsRungByAWrite()).isEmpty();

        assertThat(wakeUps).isEqualTo(2);
    }

    private List<Integer> slotsRungByAWrite() {
        writer.out.write(new GatherList().add(bytes, 0, 1));
        assertThat(reader.in.read(bytes, 0, 1)).isOne();
        List<Integer> slots = new ArrayList<>();
        doorbell.drain(Doorbell.SLOTS, slots::add);
        return slots;
    }
}
