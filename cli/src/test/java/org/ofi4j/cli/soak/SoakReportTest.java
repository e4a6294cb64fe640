package org.ofi4j.cli.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SoakReportTest {
    private final SoakReport report = new SoakReport("java:efa", 10_000, 0);

    @ParameterizedTest
    @CsvSource({
        "990, 110, 55,  999, ''",
        "500,  10, 10,    1, ''",
        "991, 110, 55,  999, the server's memory grew by more than 10%",
        "900, 201, 50,  999, the server's memory grew by more than 10%",
        "990, 110, 56,  999, the server's descriptors grew by more than 10%",
        "990, 110, 55, 1000, the steady client waited a second or more in 1 of its exchanges"
    })
    void itPassesUpToTheLimits(long resident, long heap, long descriptors, long waitMillis, String failure) {
        report.measured(new Footprint(900, 100, 50));
        report.measured(new Footprint(resident, heap, descriptors));
        report.waited(ExchangeTimes.NONE
                .plus(TimeUnit.MILLISECONDS.toNanos(waitMillis), "an echo")
                .plus(1, "another"));

        assertThat(String.join("; ", report.failures())).isEqualTo(failure);
    }

    @Test
    void aRunThatEndsEarlyFailsAndKeepsOnlyItsFirstFaults() {
        for (int i = 0; i < 25; i++) {
            report.fault("fault " + i);
        }

        assertThat(report.failures())
                .hasSize(22)
                .contains("fault 19", "5 more faults")
                .anyMatch(failure -> failure.contains("before its last measurement"));
    }
}
