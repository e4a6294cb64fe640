package org.ofi4j.conformance.runner;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** How a worker was lost: a crash or a hang, said in a line, and the frames or last words that go with it. */
public record Accident(Ending ending, String reason, String detail) {
    private static final int SIGNALLED = 128;
    private static final int MOST_FRAMES = 24;
    private static final int TAIL = 2048;
    private static final int LONGEST_LOG = 1 << 16;
    private static final Map<Integer, String> SIGNALS =
            Map.of(4, "SIGILL", 6, "SIGABRT", 7, "SIGBUS", 8, "SIGFPE", 9, "SIGKILL", 11, "SIGSEGV", 15, "SIGTERM");
    private static final Pattern SIGNAL = Pattern.compile("^#\\s+(SIG[A-Z]+) ", Pattern.MULTILINE);
    private static final Pattern FRAME = Pattern.compile("^# Problematic frame:\\n# \\w+\\s+(.*)", Pattern.MULTILINE);

    static Accident hang(Duration waited, String stack) {
        String where =
                stack.lines().findFirst().map(frame -> ", " + frame.strip()).orElse("");
        return new Accident(Ending.HUNG, "hung: no end after " + waited.toSeconds() + " s" + where, stack);
    }

    /** Explains an exit from its status, the JVM's crash log if it wrote one, and the worker's standard error. */
    static Accident crash(int status, Path crashLog, @Nullable Path errors) {
        String log = read(crashLog, false);
        String lastWords = errors == null ? "" : read(errors, true).strip();
        Matcher signal = SIGNAL.matcher(log);
        Matcher frame = FRAME.matcher(log);
        String how;
        if (signal.find()) {
            // The status is of no use here: the JVM ends each crash that it handles in the same way.
            how = signal.group(1) + (frame.find() ? " in " + frame.group(1).strip() : "");
        } else {
            how = status > SIGNALLED
                    ? SIGNALS.getOrDefault(status - SIGNALLED, "signal " + (status - SIGNALLED))
                    : "the JVM exited with status " + status;
            how += lastWords.isEmpty() ? "" : ", after: " + lastWords.substring(lastWords.lastIndexOf('\n') + 1);
        }
        String frames = log.lines()
                .dropWhile(line -> !line.startsWith("Native frames:"))
                .limit(MOST_FRAMES)
                .collect(Collectors.joining("\n"));
        return new Accident(Ending.CRASHED, "crashed: " + how, (frames + "\n" + lastWords).strip());
    }

    private static String read(Path file, boolean tail) {
        try (RandomAccessFile in = new RandomAccessFile(file.toFile(), "r")) {
            byte[] bytes = new byte[(int) Math.min(in.length(), tail ? TAIL : LONGEST_LOG)];
            in.seek(tail ? in.length() - bytes.length : 0);
            in.readFully(bytes);
            return new String(bytes, StandardCharsets.UTF_8);
        } catch (IOException e) {
            return ""; // Not every crash leaves a log.
        }
    }
}
