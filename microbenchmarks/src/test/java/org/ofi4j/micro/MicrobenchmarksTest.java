package org.ofi4j.micro;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collection;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

@Timeout(120)
class MicrobenchmarksTest {
    @Test
    void eachOneRunsAndGivesATime() throws RunnerException {
        // JMH otherwise refuses to run while another JMH on this host does.
        System.setProperty("jmh.ignoreLock", "true");
        Collection<RunResult> results = new Runner(new OptionsBuilder()
                        .forks(0)
                        .warmupIterations(0)
                        .measurementIterations(1)
                        .measurementTime(TimeValue.milliseconds(20))
                        .shouldFailOnError(true)
                        .verbosity(VerboseMode.SILENT)
                        .build())
                .run();

        assertThat(results.stream()
                        .map(result -> result.getParams().getBenchmark())
                        .distinct())
                .map(name -> name.replace("org.ofi4j.micro.", ""))
                .containsExactlyInAnyOrder(
                        "Post.send",
                        "Post.receive",
                        "EmptyPoll.poll",
                        "Poll.message",
                        "Registration.registerAndClose",
                        "TagMatching.match");
        assertThat(results).allMatch(result -> result.getPrimaryResult().getScore() > 0);
    }
}
