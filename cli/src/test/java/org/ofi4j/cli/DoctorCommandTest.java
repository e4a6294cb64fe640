package org.ofi4j.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.ofi4j.Bootstrap;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.FabricException;
import org.ofi4j.conformance.runner.OffByDefault;
import org.ofi4j.harness.ChildCommand;
import org.ofi4j.harness.ChildProcess;
import org.ofi4j.harness.Daemons;
import org.ofi4j.harness.ParentProcess;

@Timeout(300)
class DoctorCommandTest {
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private final StringWriter out = new StringWriter();

    @Test
    void itMakesATransferOnEachAvailableTarget() {
        assertThat(run("doctor", "--timeout", "100")).as(out.toString()).isZero();
        assertThat(out.toString())
                .contains("EFA device", "locked memory", "huge pages", "fork safety", "/dev/shm", "io_uring");
        for (String name : Domain.targets()) {
            String target = OffByDefault.enabled(name);
            assertThat(out.toString())
                    .containsPattern(
                            isAvailable(target)
                                    ? "(?m)^ok +" + target + ": 4096 bytes went"
                                    : "(?m)^note +" + target + ": unavailable: .+\\R +remedy: .");
        }
        if (isAvailable("native:tcp,guards=partial")) {
            assertThat(out.toString())
                    .containsPattern("libfabric: libfabric \\d+\\.\\d+\\.\\d+\\S* in /.*libfabric\\.so");
        }
    }

    @Test
    void aTargetThatIsOffByDefaultIsNoProblemOfTheHost() {
        assertThat(run("doctor", "--on", "native:tcp")).as(out.toString()).isEqualTo(2);
        assertThat(out.toString())
                .containsPattern("(?m)^note +native:tcp: .* off by default, .*\\R +remedy: Add guards=partial");
    }

    @Test
    void aVariableOnWhichLibfabricWouldAbortIsAFinding() {
        assumeTrue(isAvailable("soft:efa") || "true".equals(System.getenv("CI")), "soft:efa is unavailable");
        try (ChildProcess doctor = ChildCommand.java(Main.class, "doctor", "--on", "soft:efa")
                .environment(Map.of("FI_EFA_MTU_SIZE", "1024"))
                .start()) {
            assertThatThrownBy(() -> doctor.finish(PATIENCE)).hasMessageContaining("exited with status 2");
            assertThat(doctor.output())
                    .containsPattern("PROBLEM +soft:efa: unavailable.*\\R +remedy: Unset FI_EFA_MTU_SIZE");
        }
    }

    static final class DiesAfterSuccess {
        public static void main(String[] arguments) {
            ParentProcess.send(LocalTrial.Outcome.WORKS.name(), "well");
            System.err.println("double free");
            Runtime.getRuntime().halt(134);
        }
    }

    @Test
    void aTrialWhoseProcessDiesHasFailedWhateverItSaid() {
        LocalTrial trial = LocalTrial.await(ChildCommand.java(DiesAfterSuccess.class), PATIENCE);
        assertThat(trial.outcome()).isEqualTo(LocalTrial.Outcome.FAILS);
        assertThat(trial.detail()).contains("SIGABRT", "double free");
    }

    @Test
    void twoDoctorsMeetAndTransfer() throws Exception {
        CompletableFuture<String> place = new CompletableFuture<>();
        StringWriter listening = new StringWriter() {
            @Override
            public void flush() {
                int at = toString().indexOf("--connect ");
                if (at >= 0) {
                    place.complete(toString().substring(at).split("[ \"]", -1)[1]);
                }
            }
        };
        CompletableFuture<Integer> listener = CompletableFuture.supplyAsync(
                () -> Main.commandLine()
                        .setOut(new PrintWriter(listening))
                        .execute("doctor", "--on", "java:efa", "--listen", "0", "--timeout", "100"),
                action -> Daemons.start("listener", action::run));
        assertThat(run("doctor", "--on", "java:efa", "--connect", place.get(), "--timeout", "100"))
                .isZero();
        assertThat(listener.get()).isZero();
        assertThat(List.of(out, listening))
                .allSatisfy(said -> assertThat(said.toString()).contains("went each way between the hosts"));
    }

    @Test
    void aTransferThatTimesOutNamesTheSecurityGroupRule() throws Exception {
        try (Domain domain = Domain.open("java:efa");
                Bootstrap meeting = Bootstrap.join(new InetSocketAddress("127.0.0.1", 0), 0, 2, PATIENCE)) {
            Endpoint neverPolled = domain.endpoint(domain.completionQueue());
            String place = "127.0.0.1:" + meeting.address().getPort();
            CompletableFuture<Integer> doctor = CompletableFuture.supplyAsync(
                    () -> run("doctor", "--on", "java:efa", "--connect", place, "--timeout", "3"),
                    action -> Daemons.start("caller", action::run));
            meeting.exchange(neverPolled.address(), PATIENCE);
            assertThat(doctor.get()).isOne();
        }
        assertThat(out.toString()).contains("the hosts met by TCP", "security group", "that group itself");
    }

    private static boolean isAvailable(String target) {
        try {
            Domain.open(target).close();
            return true;
        } catch (FabricException e) {
            return false;
        }
    }

    private int run(String... arguments) {
        PrintWriter writer = new PrintWriter(out, true);
        return Main.commandLine().setOut(writer).setErr(writer).execute(arguments);
    }
}
