package org.ofi4j.emulation.link.net;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ReadThrottleTest {
    private final ReadThrottle pace = new ReadThrottle();
    private long now = 1_000_000;

    @Test
    void aDenseStreamOfShortMessagesIsReadAfterAPause() {
        read(10, 140, 4_000);

        assertThat(pace.isDue(now + ReadThrottle.PAUSE_NANOS - 1)).isFalse();
        assertThat(pace.isDue(now + ReadThrottle.PAUSE_NANOS)).isTrue();
    }

    @Test
    void anExchangeNeverWaits() {
        for (int i = 0; i < 10; i++) {
            read(1, 140, 4_000);
            assertThat(pace.isDue(now)).isTrue();
            pace.onWrite();
        }
    }

    @Test
    void sparseOrLongMessagesNeverWait() {
        read(10, 140, 50_000);
        assertThat(pace.isDue(now)).isTrue();
        read(10, 8192, 4_000);
        assertThat(pace.isDue(now)).isTrue();
    }

    private void read(int times, int bytes, long nanosApart) {
        for (int i = 0; i < times; i++) {
            now += nanosApart;
            pace.onRead(bytes, now);
        }
    }
}
