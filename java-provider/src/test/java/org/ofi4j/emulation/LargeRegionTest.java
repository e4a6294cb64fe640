package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Access;
import org.ofi4j.ErrorCode;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;

/** A limit on locked memory shows how often a region is registered. */
@Timeout(60)
class LargeRegionTest {
    private static final int SIZE = 8 << 20;

    private static ErrorCode write(Side writer, Side target, Region from, RemoteRegion to) throws InterruptedException {
        writer.seen.clear();
        assertThat(writer.endpoint.tryWrite(writer.peer, from, 0, 64, to, 0, 1)).isTrue();
        while (writer.seen.isEmpty()) {
            target.queue.poll(target, 1);
            writer.queue.await(writer, 1, Duration.ofMillis(1));
        }
        return writer.seen.get(0).error();
    }

    @ParameterizedTest
    @ValueSource(strings = {"java:efa", "java:efa-direct"})
    void oneRegistrationServesPeersAndTheOwnersWrites(String target) throws InterruptedException {
        try (Side a = Side.open(target + ",memlock=12M");
                Side b = Side.open(target + ",memlock=12M")) {
            Side.introduce(a, b);
            Region source = a.domain.allocate(SIZE, Access.REMOTE_READ);
            source.export();

            assertThat(write(
                            a,
                            b,
                            source,
                            b.domain.allocate(SIZE, Access.REMOTE_WRITE).export()))
                    .isEqualTo(ErrorCode.SUCCESS);
            assertThatThrownBy(() -> a.endpoint.tryReceive(source, 0, 64, 0)).hasMessageContaining("ENOMEM");
        }
    }

    @Test
    void aCloseShutsPeersOutWhileAReceiveIsPosted() throws InterruptedException {
        try (Side a = Side.open("java:efa-direct");
                Side b = Side.open("java:efa-direct")) {
            Side.introduce(a, b);
            Region region = b.domain.allocate(SIZE, Access.REMOTE_WRITE);
            RemoteRegion key = region.export();
            assertThat(b.endpoint.tryReceive(region, 0, 64, 0)).isTrue();

            region.close();

            assertThat(write(a, b, a.domain.allocate(64), key)).isEqualTo(ErrorCode.EINVAL);
            assertThat(region.isReleased()).isFalse();
        }
    }
}
