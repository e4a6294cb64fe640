package org.ofi4j.conformance.runner;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import picocli.CommandLine;
import picocli.CommandLine.Command;

class SubcommandTest {
    @Command(name = "failing")
    private static final class Failing extends Subcommand {
        private final Exception failure;

        Failing(Exception failure) {
            this.failure = failure;
        }

        @Override
        protected int run() throws IOException {
            if (failure instanceof IOException checked) {
                throw checked;
            }
            throw (RuntimeException) failure;
        }
    }

    private static int statusOf(Exception failure) {
        StringWriter errors = new StringWriter();
        CommandLine command = new CommandLine(new Failing(failure));
        int status = command.setErr(new PrintWriter(errors)).execute();
        assertThat(errors.toString()).contains("the cause");
        return status;
    }

    static Stream<Exception> failures() {
        return Stream.of(
                new IllegalArgumentException("the cause"),
                new FabricException(ErrorCode.ENODATA, "the cause"),
                new IOException("the cause"),
                new UncheckedIOException(new IOException("the cause")));
    }

    @ParameterizedTest
    @MethodSource("failures")
    void aFailureInTheMiddleOfARunExitsWithOne(Exception failure) {
        assertThat(statusOf(failure)).isOne();
    }

    @Test
    void aWrongCallExitsWithTwo() {
        assertThat(statusOf(new UsageException("the cause"))).isEqualTo(2);
    }
}
