package org.ofi4j.stress.misuse;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.harness.ChildCommand;
import org.ofi4j.stress.Child;
import org.ofi4j.stress.Form;
import org.ofi4j.stress.Holdings;
import org.ofi4j.stress.Needs;

/** Random calls from several threads neither crash, hang nor leak, and each operation ends once. */
class MisuseTest {
    private static final Duration LONGEST_ROUND = Duration.ofMinutes(3);

    /** Each element is the targets of one child. */
    static Stream<String> targets() {
        List<String> java = new ArrayList<>();
        for (String fabric : List.of("efa", "efa-direct")) {
            for (String link : List.of("tcp", "shm")) {
                java.add("java:" + fabric + ",link=" + link);
                java.add("java:" + fabric + ",link=" + link + ",reorder=off");
            }
        }
        java.add("java:efa,link=tcp,io=nio,rdma=none");
        return Stream.concat(
                Form.pick(Stream.of(String.join(" ", java)), java.stream()),
                Stream.of("soft:efa", "soft:efa-direct", "native:tcp,guards=partial", "native:shm,guards=partial"));
    }

    @ParameterizedTest
    @MethodSource("targets")
    void onPlatformThreads(String targets) {
        watch(command("platform", targets), targets);
    }

    @ParameterizedTest
    @ValueSource(strings = {"java:efa", "soft:efa"})
    void onVirtualThreads(String target) throws IOException {
        Optional<Path> java = newerJava();
        if (java.isEmpty()) {
            Needs.missing("no JDK 25 is under /usr/lib/jvm or named by OFI4J_NEWER_JDK");
        }
        watch(command("virtual", target).javaHome(java.get().getParent().getParent()), target);
    }

    private static ChildCommand command(String threads, String targets) {
        String arguments = Form.pick(10_000, 1_000_000) + " " + Long.getLong("ofi4j.seed", 0) + " " + threads;
        return Holdings.command(Misuse.class, (arguments + " " + targets).split(" "));
    }

    private static void watch(ChildCommand command, String targets) {
        try (Child child = Child.start(command)) {
            String round;
            do {
                round = child.expect(Misuse.ROUND, LONGEST_ROUND);
            } while (!round.equals(Misuse.LAST));
            List<String> report = child.finish(LONGEST_ROUND)
                    .lines()
                    .filter(line -> !line.startsWith(Misuse.ROUND))
                    .toList();
            report.forEach(System.out::println);
            for (String target : targets.split(" ")) {
                assertThat(report).anyMatch(line -> line.startsWith(target + " in "));
            }
        }
    }

    private static Optional<Path> newerJava() throws IOException {
        Path installed = Path.of("/usr/lib/jvm");
        try (Stream<Path> homes = Files.isDirectory(installed) ? Files.list(installed) : Stream.empty()) {
            return Stream.concat(
                            Stream.of(System.getenv("OFI4J_NEWER_JDK"))
                                    .filter(Objects::nonNull)
                                    .map(Path::of),
                            homes.filter(home -> home.toString().contains("25")))
                    .map(home -> home.resolve("bin/java"))
                    .filter(Files::isExecutable)
                    .findFirst();
        }
    }
}
