package org.ofi4j.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.ofi4j.Capabilities;
import org.ofi4j.Domain;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.conformance.remote.ChildJvm;

/**
 * A transfer between two domains of one target. It runs in a JVM of its own, so that a crash or a hang in libfabric
 * is a finding.
 *
 * @param libfabric the libfabric that it loaded, if any
 */
record LocalTrial(Outcome outcome, String detail, Optional<Library> libfabric) {
    private static final Duration TO_START = Duration.ofSeconds(60);
    private static final String MARK = "ofi4j-trial ";
    private static final String LIBRARY = MARK + "LIBRARY ";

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
    record Library(Support support, String description) {}

    static LocalTrial run(String target, Duration timeout) throws IOException, InterruptedException {
        Path folder = Path.of(System.getProperty("java.io.tmpdir"));
        Process child = ChildJvm.builder(LocalTrial.class, folder, List.of(target, timeout.toString()))
                .redirectErrorStream(true)
                .start();
        try {
            CompletableFuture<List<String>> lines = CompletableFuture.supplyAsync(
                    () -> child.inputReader().lines().toList());
            if (!child.waitFor(timeout.plus(TO_START).toMillis(), TimeUnit.MILLISECONDS)) {
                return new LocalTrial(Outcome.FAILS, "its process hangs", Optional.empty());
            }
            return parse(lines.join(), child.exitValue());
        } finally {
            child.destroyForcibly();
        }
    }

    static LocalTrial parse(List<String> lines, int status) {
        Optional<Library> libfabric = after(LIBRARY, lines)
                .map(line -> line.split(" ", 2))
                .map(parts -> new Library(Support.valueOf(parts[0]), parts[1]));
        for (Outcome outcome : Outcome.values()) {
            Optional<String> detail = after(MARK + outcome + " ", lines);
            if (detail.isPresent() && status == 0) {
                return new LocalTrial(outcome, detail.get(), libfabric);
            }
        }
        String said = String.join(" ", lines.subList(0, Math.min(lines.size(), 20)));
        return new LocalTrial(Outcome.FAILS, "its process died with status " + status + ": " + said, libfabric);
    }

    private static Optional<String> after(String prefix, List<String> lines) {
        return lines.stream()
                .filter(line -> line.startsWith(prefix))
                .map(line -> line.substring(prefix.length()))
                .findFirst();
    }

    /** The child: its arguments are the target and the timeout. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        ChildJvm.exitWithParent();
        String result;
        try (Domain one = Domain.open(arguments[0]);
                Domain other = Domain.open(arguments[0])) {
            reportLibrary(one.capabilities());
            List<TrialParty> parties = List.of(new TrialParty(one), new TrialParty(other));
            parties.get(0).aimAt(parties.get(1).address());
            parties.get(1).aimAt(parties.get(0).address());
            TrialParty.finish(parties, Duration.parse(arguments[1]));
            result = Outcome.WORKS + " " + one.capabilities();
        } catch (FabricException e) {
            result = (e.code() == ErrorCode.ENODATA ? Outcome.UNAVAILABLE : Outcome.FAILS) + " " + e.getMessage();
        } catch (IllegalArgumentException e) {
            result = Outcome.WRONG_TARGET + " " + e.getMessage();
        }
        System.out.println(MARK + result.replace('\n', ' '));
        ChildJvm.exit(0);
    }

    /** The map of the process shows which file the loader chose. */
    private static void reportLibrary(Capabilities capabilities) throws IOException {
        Path map = Path.of("/proc/self/maps");
        if (Files.isReadable(map)) {
            try (Stream<String> lines = Files.lines(map)) {
                lines.filter(line -> line.contains("/libfabric.so"))
                        .findFirst()
                        .ifPresent(line -> System.out.println(LIBRARY + Support.of(capabilities) + " "
                                + capabilities.version() + " in " + line.substring(line.indexOf('/'))));
            }
        }
    }
}
