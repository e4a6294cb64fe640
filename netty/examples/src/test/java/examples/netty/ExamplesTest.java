package examples.netty;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.ofi4j.harness.ChildCommand;
import org.ofi4j.harness.ChildProcess;

class ExamplesTest {
    @Test
    void grpc() {
        assertThat(outputOf(GrpcGreeter.class)).contains("hello, world");
    }

    @Test
    void flight() {
        assertThat(outputOf(FlightNumbers.class)).contains("the sum is 499999500000");
    }

    private static String outputOf(Class<?> example) {
        try (ChildProcess child = ChildCommand.java(example)
                .options("-Dofi4j.target=java:efa", "--add-opens=java.base/java.nio=ALL-UNNAMED")
                .start()) {
            return child.finish(Duration.ofMinutes(2));
        }
    }
}
