package org.ofi4j.stress.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.stress.Child;
import org.ofi4j.stress.Form;
import org.ofi4j.stress.Holdings;

/** Mixed traffic with aborts and endpoint churn keeps its data, loses nothing, and leaks nothing. */
class SoakTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "java:efa,link=tcp java:efa,link=shm,reorder=off java:efa,rdma=none java:efa-direct,link=shm"
                        + " java:efa-direct,link=tcp,reorder=off",
                "soft:efa soft:efa-direct"
            })
    void soak(String targets) {
        int seconds = Form.pick(2, 600);
        String arguments = seconds + " " + Long.getLong("ofi4j.seed", 0) + " " + targets;
        try (Child child = Child.start(Holdings.command(Soak.class, arguments.split(" ")))) {
            String output = child.finish(Duration.ofSeconds(seconds).plusMinutes(6));
            System.out.println(output);
            for (String target : targets.split(" ")) {
                assertThat(output.lines().filter(line -> line.startsWith(target + ": ")))
                        .singleElement()
                        .asString()
                        .contains("RECEIVE=", "WRITE=", "READ=", "aborts=", "endpoints=", "checked bytes=");
            }
        }
    }
}
