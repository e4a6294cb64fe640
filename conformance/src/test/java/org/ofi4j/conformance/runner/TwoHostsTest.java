package org.ofi4j.conformance.runner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.StringWriter;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;
import org.ofi4j.QueueOptions;
import org.ofi4j.conformance.remote.Agent;
import org.ofi4j.conformance.runner.CaseEnd.Status;
import org.ofi4j.harness.Daemons;

/** The two ends of a run between hosts, here on loopback. */
@Timeout(120)
class TwoHostsTest {
    private static final Pattern LISTENING = Pattern.compile("listening on (127\\.0\\.0\\.1:\\d+)\n");

    private final StringWriter log = new StringWriter();
    private FutureTask<Integer> listener;

    private String listen(String target) throws InterruptedException {
        listener = new FutureTask<>(() -> Run.execute(log, log, "--listen", "0", "--on", target));
        Daemons.start("listener", listener::run);
        while (true) {
            Matcher line = LISTENING.matcher(log.toString());
            if (line.find()) {
                return line.group(1);
            }
            assertThat(listener).as(log.toString()).isNotDone();
            Thread.sleep(10);
        }
    }

    @AfterEach
    void stop() {
        listener.cancel(true);
    }

    @Test
    void theListenerSuppliesPartyBAndEndsWithTheRun(@TempDir Path folder) throws Exception {
        String address = listen("native:sample");
        String none = Run.deviations(folder, "");

        Run wrong = Run.of(folder, "--connect", address, "--on", "java:efa", "--deviations", none);
        Run run = Run.of(folder, "--connect", address, "--on", "plain:sample", "--rules=SIZE-10", "--deviations", none);

        assertThat(wrong.err()).contains("the listener serves native:sample, which java:efa cannot talk to");
        assertThat(run.column("target")).containsExactly("plain:sample+native:sample");
        assertThat(listener.get()).isZero();
    }

    @Test
    void theListenerServesOnlyItsTargetAndReplacesAnAgentThatCrashed() throws Exception {
        String address = listen("plain:sample,accident=halt");
        try (Agent agent = Agent.connect(address);
                Domain domain = Domain.open(agent.provider(), "plain:sample", new DomainOptions())) {
            assertThatThrownBy(() -> Domain.open(agent.provider(), "java:efa", new DomainOptions()))
                    .hasMessageContaining("serves plain:sample,accident=halt, not java:efa");
            assertThatThrownBy(() -> domain.completionQueue(new QueueOptions().size(SampleProvider.UNLUCKY)))
                    .hasMessageContaining("is gone");
        }

        CaseEnd other = new CaseEnd("id", "name", Status.FAILED, "", "another failure");
        assertThat(TwoHosts.explainLoss(address, other)).isSameAs(other);
        CaseEnd loss =
                new CaseEnd("id", "name", Status.FAILED, "", "the agent at " + address + " is gone: it fell silent");
        assertThat(TwoHosts.explainLoss(address, loss).reason()).contains("crashed: the JVM exited with status 7");
        assertThat(TwoHosts.explainLoss(address, loss).reason())
                .as("a loss with no crash")
                .startsWith("hung:");
        Agent.connect(address).finish();

        assertThat(listener.get()).isZero();
        assertThat(log.toString()).contains("the agent crashed: the JVM exited with status 7", "the agent hung");
    }
}
