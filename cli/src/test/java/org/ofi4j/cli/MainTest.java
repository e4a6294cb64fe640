package org.ofi4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ofi4j.Domain;

class MainTest {
    private final StringWriter out = new StringWriter();
    private final StringWriter err = new StringWriter();

    @Test
    void helpListsEveryCommand() {
        assertThat(run("--help")).isZero();
        assertThat(out.toString())
                .contains("conformance", "bench", "soak", "info", "doctor", "classpath", "soft-run", "test");
    }

    @Test
    void infoAccountsForEveryTarget() {
        assertThat(run("info")).isZero();
        assertThat(Domain.targets())
                .contains("java:efa", "soft:efa", "native:efa")
                .allSatisfy(target ->
                        assertThat(out.toString()).containsPattern("(?m)^" + target + "(: .* by | is unavailable: )."));
        assertThat(out.toString()).contains("message size 8928").containsPattern("devices: \\w");
        assertThat(out.toString()).contains("native:shm is unavailable: it is off by default");
    }

    @ParameterizedTest
    @CsvSource({
        "'', Missing required subcommand",
        "confromance, conformance",
        "bench, pingpong",
        "soak, --on",
        "soak --on java:efa --clients 9, --clients must be from 10",
        "soak --on sim:efa, is simulated",
        "soak --on native:tcp, guards=partial",
        "soak --on java:efa --json /dev/null/soak.json, cannot write",
        "info --on java:nothing, unknown target java:nothing",
        "doctor --on java:nothing, unknown target java:nothing",
        "doctor --listen 1, give one --on",
        "doctor --on java:efa --connect 127.0.0.1:70000, is not HOST:PORT",
        "'doctor --on native:efa,device=absent', remedy",
        "'info --on native:efa,device=absent', native:efa"
    })
    void aWrongCallOrAnUnavailableTargetExitsWithTwo(String arguments, String cause) {
        assertThat(run(arguments.isEmpty() ? new String[0] : arguments.split(" ")))
                .isEqualTo(2);
        assertThat(out.toString() + err).contains(cause);
    }

    private int run(String... arguments) {
        return Main.commandLine()
                .setOut(new PrintWriter(out, true))
                .setErr(new PrintWriter(err, true))
                .execute(arguments);
    }
}
