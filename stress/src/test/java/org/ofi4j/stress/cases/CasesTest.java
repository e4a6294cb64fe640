package org.ofi4j.stress.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.DynamicContainer.dynamicContainer;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.platform.commons.annotation.Testable;
import org.junit.platform.commons.support.AnnotationSupport;
import org.ofi4j.stress.Child;
import org.ofi4j.stress.Form;

/** Runs the cases on each target, in a JVM of the target's own. {@code -Dofi4j.cases.on} names another target. */
class CasesTest {
    private static final List<String> TARGETS = List.of(
            "soft:efa",
            "native:tcp,guards=partial",
            "native:shm,guards=partial",
            "soft:efa-direct",
            "java:efa",
            "java:efa-direct",
            "sim:efa",
            "sim:efa-direct");
    private static final List<String> VARIANTS = List.of(
            "java:efa,link=tcp",
            "java:efa,reorder=off",
            "java:efa-direct,reorder=off",
            "java:efa,rdma=none",
            "java:efa,profile=2.6",
            "soft:efa,rdma=none,guards=partial");
    private static final Duration LIMIT = Duration.ofMinutes(Form.pick(10, 30));

    @TestFactory
    Stream<DynamicNode> onEachTarget() {
        String chosen = System.getProperty("ofi4j.cases.on");
        List<String> targets = chosen != null
                ? List.of(chosen)
                : Stream.concat(TARGETS.stream(), Form.pick(List.<String>of(), VARIANTS).stream())
                        .toList();
        // The quick cases mostly wait. A long one fills 6 GiB.
        ExecutorService threads = Executors.newFixedThreadPool(Form.pick(3, 1));
        Map<String, CompletableFuture<String>> outputs = targets.stream()
                .collect(Collectors.toMap(
                        Function.identity(),
                        target -> CompletableFuture.supplyAsync(
                                () -> Child.run(LIMIT, CaseRunner.class, target), threads)));
        threads.shutdown();
        return targets.stream()
                .map(target -> dynamicContainer(
                        target,
                        cases().map(name ->
                                dynamicTest(name + " on " + target, () -> judge(name, outputs.get(target))))));
    }

    @Test
    void theManualListsEachCase() throws IOException {
        String page = Files.readString(Path.of(System.getProperty("ofi4j.root"), "docs", "developing.md"));
        Set<String> listed = Pattern.compile("`\\w+Cases\\.(\\w+)`")
                .matcher(page)
                .results()
                .map(match -> match.group(1))
                .collect(Collectors.toSet());

        assertThat(listed).containsExactlyInAnyOrderElementsOf(cases().toList());
    }

    private static Stream<String> cases() {
        return CaseRunner.GROUPS.stream()
                .flatMap(group -> Stream.of(group.getDeclaredMethods()))
                .filter(method -> AnnotationSupport.isAnnotated(method, Testable.class))
                .map(Method::getName)
                .sorted();
    }

    private static void judge(String name, CompletableFuture<String> run) throws Throwable {
        String output;
        try {
            output = run.join();
        } catch (CompletionException e) {
            throw e.getCause() == null ? e : e.getCause();
        }
        List<String> outcomes = output.lines()
                .filter(line -> line.startsWith(CaseRunner.PREFIX + name + " "))
                .map(line -> line.substring(CaseRunner.PREFIX.length() + name.length() + 1))
                .toList();
        assertThat(outcomes).as("the outcomes in:%n%s", output).isNotEmpty();
        assertThat(outcomes).noneMatch(outcome -> outcome.startsWith("FAILED"));
        assumeTrue(outcomes.stream().anyMatch(outcome -> outcome.startsWith("SUCCESSFUL")), outcomes.get(0));
    }
}
