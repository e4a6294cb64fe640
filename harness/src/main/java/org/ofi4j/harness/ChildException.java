package org.ofi4j.harness;

import java.time.Duration;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A child has ended, or has not answered in time. The message has its name, the reason, and then its output. */
public final class ChildException extends RuntimeException {

    private static final int STILL_RUNNING = -1;

    /** The status of a process that a signal has ended is this plus the signal's number. */
    private static final int SIGNALLED = 128;

    private static final int MAX_FRAMES = 24;
    private static final Map<Integer, String> SIGNALS =
            Map.of(4, "SIGILL", 6, "SIGABRT", 7, "SIGBUS", 8, "SIGFPE", 9, "SIGKILL", 11, "SIGSEGV", 15, "SIGTERM");
    private static final Pattern SIGNAL = Pattern.compile("^#\\s+(SIG[A-Z]+) ", Pattern.MULTILINE);
    private static final Pattern FRAME = Pattern.compile("^# Problematic frame:\\n# \\w+\\s+(.*)", Pattern.MULTILINE);

    private final int exitStatus;
    private final String reason;
    private final String detail;

    private ChildException(String name, int exitStatus, String reason, String detail, String output) {
        super(name + " " + reason + "\n" + output);
        this.exitStatus = exitStatus;
        this.reason = reason;
        this.detail = detail;
    }

    /** Explains a silence from the JVM's thread dump, which may be empty. */
    static ChildException hang(String name, Duration waited, String threadDump, String output) {
        String stack = threadDump
                .lines()
                .dropWhile(line -> !line.startsWith("\"main\""))
                .takeWhile(line -> !line.isEmpty())
                .filter(line -> line.startsWith("\tat "))
                .collect(Collectors.joining("\n"));
        String where =
                stack.lines().findFirst().map(frame -> ", " + frame.strip()).orElse("");
        String reason = "hung: no end after " + waited.toSeconds() + " s" + where;
        return new ChildException(name, STILL_RUNNING, reason, stack, output);
    }

    /** Explains an exit from its status, the JVM's crash log, and the last line of standard error. */
    static ChildException crash(String name, int status, String crashLog, String lastError, String output) {
        Matcher signal = SIGNAL.matcher(crashLog);
        Matcher frame = FRAME.matcher(crashLog);
        String how;
        if (signal.find()) {
            // The status is of no use here: the JVM ends each crash that it handles in the same way.
            how = signal.group(1) + (frame.find() ? " in " + frame.group(1).strip() : "");
        } else {
            how = status > SIGNALLED
                    ? SIGNALS.getOrDefault(status - SIGNALLED, "signal " + (status - SIGNALLED))
                    : "the JVM exited with status " + status;
            how += lastError.isEmpty() ? "" : ", after: " + lastError;
        }
        String frames = crashLog.lines()
                .dropWhile(line -> !line.startsWith("Native frames:"))
                .limit(MAX_FRAMES)
                .collect(Collectors.joining("\n"));
        String tail = output.substring(Math.max(0, output.length() - 2048));
        return new ChildException(name, status, "crashed: " + how, (frames + "\n" + tail).strip(), output);
    }

    /** Whether the child was still running. */
    public boolean isHang() {
        return exitStatus == STILL_RUNNING;
    }

    /** The child's exit status, or -1 for a hang. */
    public int exitStatus() {
        return exitStatus;
    }

    /** One line, which begins with "crashed: " or "hung: ". */
    public String reason() {
        return reason;
    }

    /** Of a hang, the main thread's stack. Of a crash, the native frames and the end of the output. */
    public String detail() {
        return detail;
    }
}
