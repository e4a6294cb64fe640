package org.ofi4j.cli;

import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.Stream;
import org.ofi4j.Capabilities;
import org.ofi4j.Domain;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Messenger;
import org.ofi4j.harness.ChildCommand;
import org.ofi4j.harness.ChildException;
import org.ofi4j.harness.ChildMessage;
import org.ofi4j.harness.ChildProcess;
import org.ofi4j.harness.ParentProcess;

/**
 * A transfer between two domains of one target. It runs in a JVM of its own, so that a crash or a hang in libfabric
 * is a finding.
 *
 * @param libfabric the libfabric that it loaded, if any
 */
record LocalTrial(Outcome outcome, String detail, Optional<Library> libfabric) {
    private static final Duration START_TIMEOUT = Duration.ofSeconds(60);
    private static final String LIBRARY = "library";

    enum Outcome {
        WORKS,
        UNAVAILABLE,
        WRONG_TARGET,
        FAILS
    }

    enum Support {
        TESTED,
        UNTESTED,
        TOO_OLD_FOR_EFA;

        static Support of(Capabilities capabilities) {
            if (capabilities.quirks().contains(TOO_OLD_FOR_EFA.name())) {
                return TOO_OLD_FOR_EFA;
            }
            return capabilities.isTested() ? TESTED : UNTESTED;
        }
    }

    /** A libfabric, with words for its release and its file. */
    record Library(Support support, String description) implements Serializable {}

    static LocalTrial run(String target, Duration timeout) {
        return await(ChildCommand.java(LocalTrial.class, target, timeout), timeout.plus(START_TIMEOUT));
    }

    /** What a child reports. One that then dies has failed, whatever it said. */
    static LocalTrial await(ChildCommand command, Duration timeout) {
        Optional<Library> libfabric = Optional.empty();
        try (ChildProcess child = command.start()) {
            ChildMessage answer = child.receive(timeout);
            if (answer.kind().equals(LIBRARY)) {
                libfabric = Optional.of(answer.field(0, Library.class));
                answer = child.receive(timeout);
            }
            child.finish(timeout);
            return new LocalTrial(
                    Outcome.valueOf(answer.kind()), answer.field(0).replace('\n', ' '), libfabric);
        } catch (ChildException e) {
            return new LocalTrial(Outcome.FAILS, "its process " + e.reason(), libfabric);
        }
    }

    /** The child: its arguments are the target and the timeout. */
    public static void main(String[] arguments) throws IOException {
        ParentProcess.watch();
        ParentProcess.exitOnUncaughtException();
        Outcome outcome = Outcome.WORKS;
        String detail;
        try (Domain one = Domain.open(arguments[0]);
                Domain other = Domain.open(arguments[0])) {
            reportLibrary(one.capabilities());
            try (Messenger first = Messenger.open(one);
                    Messenger second = Messenger.open(other)) {
                Duration timeout = Duration.parse(arguments[1]);
                TrialTransfer there = TrialTransfer.start(first, second.address(), timeout);
                TrialTransfer.start(second, first.address(), timeout).finish();
                there.finish();
            }
            detail = one.capabilities().toString();
        } catch (FabricException e) {
            outcome = e.code() == ErrorCode.ENODATA ? Outcome.UNAVAILABLE : Outcome.FAILS;
            detail = String.valueOf(e.getMessage());
        } catch (IllegalArgumentException e) {
            outcome = Outcome.WRONG_TARGET;
            detail = String.valueOf(e.getMessage());
        }
        ParentProcess.send(outcome.name(), detail);
        ParentProcess.exit(0);
    }

    /** The map of the process shows which file the loader chose. */
    private static void reportLibrary(Capabilities capabilities) throws IOException {
        Path map = Path.of("/proc/self/maps");
        if (Files.isReadable(map)) {
            try (Stream<String> lines = Files.lines(map)) {
                lines.filter(line -> line.contains("/libfabric.so"))
                        .findFirst()
                        .map(line -> capabilities.version() + " in " + line.substring(line.indexOf('/')))
                        .ifPresent(
                                library -> ParentProcess.send(LIBRARY, new Library(Support.of(capabilities), library)));
            }
        }
    }
}
