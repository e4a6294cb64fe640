package org.ofi4j.cli;

import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Domain;
import org.ofi4j.FabricException;
import org.ofi4j.Messenger;
import org.ofi4j.conformance.runner.OffByDefault;
import org.ofi4j.conformance.runner.Subcommand;
import org.ofi4j.conformance.runner.UsageException;
import org.ofi4j.harness.HostPort;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** {@code ofi4j doctor}. */
@Command(name = "doctor", description = "Checks this host, makes a transfer on each target, and gives remedies.")
final class DoctorCommand extends Subcommand {
    private static final int MAX_TIMEOUT_SECONDS = 3600;

    @Option(names = "--on", paramLabel = "TARGET", description = "A target to try. Default: all of them.")
    List<String> named = new ArrayList<>();

    @Option(names = "--listen", paramLabel = "PORT", description = "Waits for the doctor of another host.")
    @Nullable
    Integer listen;

    @Option(names = "--address", paramLabel = "IP", description = "Where --listen listens. Default: loopback.")
    String address = "127.0.0.1";

    @Option(names = "--connect", paramLabel = "HOST:PORT", description = "Meets the doctor of another host.")
    @Nullable
    String connect;

    @Option(names = "--timeout", paramLabel = "SECONDS", description = "How long a transfer may take. Default: 15.")
    int seconds = 15;

    private final HostChecks host = new HostChecks(
            Path.of("/"),
            System.getenv(),
            System.getProperty("jdk.lang.Process.launchMechanism", ""),
            file -> Files.isReadable(file) && Files.isWritable(file));
    private int status = ExitCode.OK;

    @Override
    protected int run() throws InterruptedException {
        UsageException.unless(
                seconds >= 1 && seconds <= MAX_TIMEOUT_SECONDS,
                "--timeout must be from 1 to " + MAX_TIMEOUT_SECONDS + ", not " + seconds);
        InetSocketAddress bootstrap = bootstrapAddress();
        host.all().forEach(this::report);
        report(ioUring());
        if (bootstrap == null) {
            tryEachTarget();
        } else {
            try (Domain domain = UsageException.ifRefused(() -> Domain.open(named.get(0)));
                    Messenger own = Messenger.open(domain)) {
                int rank = listen == null ? 1 : 0;
                report(TwoHostTrial.run(own, named.get(0), bootstrap, rank, Duration.ofSeconds(seconds), out()));
            }
        }
        return status;
    }

    private @Nullable InetSocketAddress bootstrapAddress() {
        if (listen == null && connect == null) {
            return null;
        }
        UsageException.unless(
                (listen == null || connect == null) && named.size() == 1,
                "between two hosts, give one --on, and either --listen or --connect");
        return UsageException.ifRefused(() -> HostPort.parse(connect == null ? address + ":" + listen : connect));
    }

    private static Finding ioUring() {
        try {
            Domain.open("java:efa,io=io_uring").close();
            return Finding.ok("io_uring", "it works");
        } catch (FabricException e) {
            return Finding.note(
                    "io_uring",
                    e.getMessage() + "; java: targets wait by epoll or NIO instead",
                    "it needs a recent Linux, kernel.io_uring_disabled=0, and a seccomp profile that allows it");
        }
    }

    private void tryEachTarget() {
        Optional<LocalTrial.Library> libfabric = Optional.empty();
        for (String target : named.isEmpty() ? OffByDefault.everyTarget() : named) {
            LocalTrial trial = LocalTrial.run(target, Duration.ofSeconds(seconds));
            UsageException.unless(trial.outcome() != LocalTrial.Outcome.WRONG_TARGET, trial.detail());
            report(findingOf(target, trial));
            libfabric = libfabric.or(trial::libfabric);
        }
        if (libfabric.isPresent() || named.isEmpty()) {
            report(libfabricFinding(libfabric));
        }
    }

    private Finding findingOf(String target, LocalTrial trial) {
        if (trial.outcome() == LocalTrial.Outcome.WORKS) {
            return Finding.ok(target, TrialTransfer.BYTES + " bytes went each way: " + trial.detail());
        }
        if (trial.outcome() == LocalTrial.Outcome.FAILS) {
            return Finding.problem(
                    target,
                    trial.detail(),
                    "mend the findings above, and see docs/diagnostics.md; FI_LOG_LEVEL=warn makes libfabric say more");
        }
        status = named.isEmpty() ? status : ExitCode.USAGE;
        // A provider's message is the cause, and after its first sentence the remedy.
        String[] parts =
                trial.detail().replaceFirst("^\\S+ is unavailable: ", "").split("\\. ", 2);
        boolean expected = named.isEmpty()
                ? target.equals("native:efa") && host.hasEfa()
                : !parts[0].contains(" is off by default"); // That is no fault of the host.
        return new Finding(
                expected ? Finding.Level.PROBLEM : Finding.Level.NOTE,
                target,
                "unavailable: " + parts[0],
                parts.length > 1 ? parts[1] : "docs/targets.md says what it needs");
    }

    static Finding libfabricFinding(Optional<LocalTrial.Library> found) {
        String remedy =
                "on EC2, run AWS's EFA installer; elsewhere \"./ofi4j test\" gets 2.6. OFI4J_LIBFABRIC names a file";
        if (found.isEmpty()) {
            return Finding.note("libfabric", "no target runs on one", remedy);
        }
        String library = found.get().description();
        return switch (found.get().support()) {
            case TESTED -> Finding.ok("libfabric", library);
            case UNTESTED ->
                Finding.note(
                        "libfabric",
                        library + ", which is untested, and so keeps every guard",
                        "hold it to the rules with \"./ofi4j conformance\"; see docs/ec2.md");
            case TOO_OLD_FOR_EFA -> Finding.note("libfabric", library + ", which is too old for EFA", remedy);
        };
    }

    private void report(Finding finding) {
        say(out(), finding.toString());
        if (finding.level() == Finding.Level.PROBLEM && status == ExitCode.OK) {
            status = ExitCode.SOFTWARE;
        }
    }
}
