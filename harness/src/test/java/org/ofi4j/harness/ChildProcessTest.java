package org.ofi4j.harness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.io.Serializable;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(120)
class ChildProcessTest {
    private static final Duration TIMEOUT = Duration.ofMinutes(1);

    /** Does what each message says. */
    static final class Echo {
        public static void main(String[] arguments) throws InterruptedException {
            ParentProcess.watch();
            ParentProcess.exitOnUncaughtException();
            while (true) {
                ChildMessage message = ParentProcess.receive();
                switch (message.kind()) {
                    case "echo" -> {
                        System.out.print("output without a line break");
                        ParentProcess.send("echoed", message.fields());
                    }
                    case "describe" ->
                        ParentProcess.send(
                                "is", Echo.class.desiredAssertionStatus(), System.getProperty("greeting", "none"));
                    case "spawn" -> spawn(Boolean.parseBoolean(message.field(0)));
                    default -> throw new IllegalArgumentException("unknown: " + message.kind());
                }
            }
        }

        private static void spawn(boolean suspended) {
            ChildProcess child = ChildCommand.java(Echo.class).start();
            if (suspended) {
                child.suspend();
            }
            ParentProcess.send("spawned", child.pid());
        }
    }

    @Test
    void messagesCarryAnyTextAndTheChildHasOptionsAndAssertions() {
        try (ChildProcess child =
                ChildCommand.java(Echo.class).options("-Dgreeting=hello").start()) {
            child.send("echo", "two\nlines @ofi4j ", List.of("", 7), "");
            assertThat(child.receive(TIMEOUT))
                    .isEqualTo(new ChildMessage("echoed", List.of("two\nlines @ofi4j ", "", "7", "")));
            child.send("describe");
            assertThat(child.receive(TIMEOUT).fields()).containsExactly("true", "hello");
            child.quit();
        }
    }

    private record Sample(String text, List<Long> numbers) implements Serializable {}

    @Test
    void aRecordTravelsWhole() {
        Sample sample = new Sample("\u00e9".repeat(20_000), List.of(-1L, 7L));
        String line = new String(ChildMessage.encode("kind", sample), StandardCharsets.UTF_8).strip();

        assertThat(ChildMessage.decode(line).field(0, Sample.class)).isEqualTo(sample);
    }

    @Test
    void aMessageThatIsCutShortIsNoMessage() {
        String line = new String(ChildMessage.encode("kind", "abc", "def"), StandardCharsets.UTF_8).strip();

        assertThat(ChildMessage.decode(line)).isNotNull();
        for (int length = 0; length < line.length(); length++) {
            assertThat(ChildMessage.decode(line.substring(0, length))).isNull();
        }
    }

    @Test
    void aHangShowsTheStackAndAnExitTheStatusAndTheOutput() {
        List<String> errors = new CopyOnWriteArrayList<>();
        try (ChildProcess child =
                ChildCommand.java(Echo.class).onErrorLine(errors::add).start()) {
            child.send("echo");
            child.receive(TIMEOUT);
            ChildException hang = catchThrowableOfType(ChildException.class, () -> child.receive(Duration.ZERO));
            assertThat(hang.isHang()).isTrue();
            assertThat(hang.reason()).startsWith("hung: no end after 0 s, at ");
            assertThat(hang.detail()).contains("Echo.main").doesNotContain("watch");

            child.send("nonsense");
            ChildException exit = catchThrowableOfType(ChildException.class, () -> child.finish(TIMEOUT));
            assertThat(exit.exitStatus()).isOne();
            assertThat(exit.reason()).contains("status 1, after: the thread main met", "unknown: nonsense");
            assertThat(errors).anyMatch(line -> line.contains("Echo.main"));
            assertThatThrownBy(child::requireAlive).isInstanceOf(ChildException.class);
        }
    }

    @Test
    void aSuspendedChildAnswersOnlyWhenItIsResumed() {
        try (ChildProcess child = ChildCommand.program("cat").start()) {
            child.suspend();
            child.sendLine("says hello");
            assertThatThrownBy(() -> child.expect("says ", Duration.ofMillis(100)))
                    .hasMessageStartingWith("the child hung");
            child.resume();
            assertThat(child.expect("says ", TIMEOUT)).isEqualTo("hello");
        }
    }

    @Test
    void ofMuchOutputItKeepsTheBeginningAndTheEnd() {
        try (ChildProcess child = ChildCommand.program("seq", 10_000).start()) {
            assertThat(child.finish(TIMEOUT).lines())
                    .hasSize(2000)
                    .startsWith("1")
                    .contains("...")
                    .endsWith("10000");
        }
    }

    @Test
    void anInterruptEndsAWaitAndTheChildIsStillKilled() {
        ChildProcess child = ChildCommand.program("cat").start();
        try (child) {
            Thread.currentThread().interrupt();
            assertThatThrownBy(() -> child.finish(TIMEOUT)).isInstanceOf(CancellationException.class);
        }
        assertThat(Thread.interrupted()).isTrue();
        assertThat(child.onExit().join()).isEqualTo(128 + 9);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aChildEndsWithItsParent(boolean suspended) throws InterruptedException {
        try (ChildProcess parent = ChildCommand.java(Echo.class).start()) {
            parent.send("spawn", suspended);
            long pid = Long.parseLong(parent.receive(TIMEOUT).field(0));
            ProcessHandle orphan = ProcessHandle.of(pid).orElseThrow();

            ProcessHandle.of(parent.pid()).orElseThrow().destroyForcibly();

            // A process that has ended has no command, even where nobody reaps it.
            while (orphan.info().command().isPresent()) {
                Thread.sleep(10);
            }
        }
    }
}
