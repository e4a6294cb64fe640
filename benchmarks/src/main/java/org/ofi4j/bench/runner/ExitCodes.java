package org.ofi4j.bench.runner;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.util.Set;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.harness.ChildException;
import picocli.CommandLine.ExitCode;

/** Turns the way that a command ends into a message and an exit code: 2 for a wrong call, 1 for a failed check. */
public final class ExitCodes {
    private static final Set<ErrorCode> UNAVAILABLE =
            Set.of(ErrorCode.ENODATA, ErrorCode.EOPNOTSUPP, ErrorCode.ENOSYS, ErrorCode.EADDRNOTAVAIL);

    private ExitCodes() {}

    /** It throws {@link IllegalArgumentException} for a wrong call, and {@link IllegalStateException} for a check. */
    public interface Work {
        void run() throws IOException, InterruptedException;
    }

    /** The whole of a child process's main method. */
    public static void exitAfter(String prefix, Work work) {
        System.exit(of(new PrintWriter(System.err, true, UTF_8), prefix, work));
    }

    static int of(PrintWriter err, String prefix, Work work) {
        try {
            work.run();
            return ExitCode.OK;
        } catch (IllegalArgumentException e) {
            err.println(prefix + e.getMessage());
            return ExitCode.USAGE;
        } catch (FabricException e) {
            err.println(prefix + e.getMessage());
            return UNAVAILABLE.contains(e.code()) ? ExitCode.USAGE : ExitCode.SOFTWARE;
        } catch (IOException | UncheckedIOException | IllegalStateException | ChildException e) {
            err.println(prefix + e.getMessage());
            return ExitCode.SOFTWARE;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            err.println(prefix + "interrupted");
            return ExitCode.SOFTWARE;
        } finally {
            err.flush();
        }
    }
}
