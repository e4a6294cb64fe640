package org.ofi4j.bench;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.util.Set;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import picocli.CommandLine.ExitCode;

/** Turns the way that a command ends into a message and an exit code. */
final class Outcome {
    private static final Set<ErrorCode> UNAVAILABLE =
            Set.of(ErrorCode.ENODATA, ErrorCode.EOPNOTSUPP, ErrorCode.ENOSYS, ErrorCode.EADDRNOTAVAIL);

    private Outcome() {}

    interface Work {
        void run() throws IOException, InterruptedException;
    }

    static int of(PrintWriter err, String prefix, Work work) {
        try {
            work.run();
            return ExitCode.OK;
        } catch (IllegalArgumentException e) {
            return report(err, prefix + e.getMessage(), ExitCode.USAGE);
        } catch (FabricException e) {
            return report(
                    err, prefix + e.getMessage(), UNAVAILABLE.contains(e.code()) ? ExitCode.USAGE : ExitCode.SOFTWARE);
        } catch (IOException | UncheckedIOException | IllegalStateException e) {
            return report(err, prefix + e.getMessage(), ExitCode.SOFTWARE);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return report(err, prefix + "interrupted", ExitCode.SOFTWARE);
        }
    }

    private static int report(PrintWriter err, String message, int code) {
        err.println(message);
        err.flush();
        return code;
    }
}
