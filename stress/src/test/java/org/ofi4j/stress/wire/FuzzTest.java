package org.ofi4j.stress.wire;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.ofi4j.harness.ChildCommand;
import org.ofi4j.stress.Child;
import org.ofi4j.stress.Form;

/** Each subject has a JVM with little memory, so an allocation that a length field sizes is a failure. */
class FuzzTest {
    private static final int SECONDS = Integer.getInteger("ofi4j.fuzz.seconds", 120);

    /** An input of the bootstrap wire makes seven connections, whose ports take a minute to come back. */
    private static final int MOST_WITH_SOCKETS = 3000;

    private static List<String> options(Subject subject, String heap) {
        return List.of("-Xmx" + heap, "-XX:MaxDirectMemorySize=64m", "-Dofi4j.fuzz=" + subject);
    }

    @ParameterizedTest
    @EnumSource
    void earlierFindingsAndSeededInputsDoNoHarm(Subject subject) {
        try (Child child = Child.start(Child.command(Fuzzer.class, options(subject, "64m")))) {
            child.finish(Duration.ofMinutes(Form.pick(5, 60)));
        }
    }

    @ParameterizedTest
    @EnumSource
    @EnabledIfSystemProperty(named = "ofi4j.long", matches = "true")
    void jazzerFindsNothing(Subject subject) throws IOException, ClassNotFoundException {
        Path folder = Fuzzer.folder(subject);
        Path corpus = Files.createDirectories(folder.resolve("corpus"));
        List<byte[]> inputs = Fuzzer.startingInputs(subject, 100);
        for (int i = 0; i < inputs.size(); i++) {
            Files.write(corpus.resolve("start-" + i), inputs.get(i));
        }
        ChildCommand jazzer = Child.command(
                Class.forName("com.code_intelligence.jazzer.Jazzer"),
                options(subject, "256m"),
                "--target_class=" + Fuzzer.class.getName(),
                "--instrumentation_includes=org.ofi4j.**",
                "--instrumentation_excludes=org.ofi4j.stress.**",
                "--custom_hook_includes=org.ofi4j.**",
                "-max_total_time=" + SECONDS,
                "-runs=" + (subject == Subject.BOOTSTRAP ? MOST_WITH_SOCKETS : -1),
                "-max_len=2048",
                "-timeout=90",
                corpus.toString());
        if (subject == Subject.BOOTSTRAP) {
            // Jazzer reports any connection as a fault, but this subject calls its own listeners.
            jazzer.arguments(
                    List.of("--disabled_hooks=com.code_intelligence.jazzer.sanitizers.ServerSideRequestForgery"));
        }
        try (Child child = Child.start(jazzer.directory(folder))) {
            String output = child.finish(Duration.ofSeconds(SECONDS).plusMinutes(10));
            output.lines()
                    .filter(line -> line.contains("DONE"))
                    .forEach(line -> System.out.println(subject + " " + line));
        }
    }
}
