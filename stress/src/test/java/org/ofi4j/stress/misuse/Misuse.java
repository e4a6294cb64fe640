package org.ofi4j.stress.misuse;

import java.time.Duration;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import org.ofi4j.FabricException;
import org.ofi4j.harness.ParentProcess;
import org.ofi4j.stress.Holdings;

/**
 * The child of {@link MisuseTest}: {@code CALLS SEED platform|virtual TARGET…}. A seed fixes each thread's choices but
 * not their interleaving. It prints a line for each round, by which its parent tells a hang.
 */
public final class Misuse {
    static final String ROUND = "round ";
    static final String LAST = "none left";

    private static final Logger LOG = Logger.getLogger("org.ofi4j");
    private static final Round.Ending[] ENDINGS = {
        Round.Ending.AUDIT, Round.Ending.CLOSE, Round.Ending.AUDIT, Round.Ending.DROP
    };
    private static final Duration LEAK_REPORT = Duration.ofSeconds(60);

    private final ThreadFactory threads;
    private volatile Tally tally = new Tally();

    private Misuse(ThreadFactory threads) {
        this.threads = threads;
    }

    public static void main(String[] arguments) throws Exception {
        ParentProcess.watch();
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> fail(failure));
        Misuse misuse = new Misuse(arguments[2].equals("virtual") ? virtualThreads() : Thread::new);
        misuse.watchLog();
        for (int i = 3; i < arguments.length; i++) {
            misuse.run(arguments[i], Long.parseLong(arguments[0]), Long.parseLong(arguments[1]) + 1000L * i);
        }
        System.out.println(ROUND + LAST);
        ParentProcess.exit(0);
    }

    private void run(String target, long calls, long seed) throws InterruptedException {
        tally = new Tally();
        long started = System.nanoTime();
        // The first round loads what stays for good, such as libraries and the soft device.
        round(target, seed, Round.Ending.AUDIT);
        Holdings start = Holdings.atRest();
        for (int i = 1; i * (long) Round.CALLS < calls; i++) {
            round(target, seed + i, ENDINGS[i % ENDINGS.length]);
        }
        long seconds = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - started);
        System.out.println(target + " in " + seconds + " s: " + tally + "\n  from " + start);
        System.out.println("  to   " + start.awaitReturn());
        if (tally.of(Tally.COMPLETED) < calls / 200) {
            throw new AssertionError("too few operations succeeded for the run to mean anything: " + tally);
        }
    }

    private void round(String target, long seed, Round.Ending ending) throws InterruptedException {
        System.out.println(ROUND + seed + " on " + target + ", to " + ending);
        long reported = tally.of("leak reports");
        new Round(target, seed, tally).run(threads, ending);
        long deadline = System.nanoTime() + LEAK_REPORT.toNanos();
        while (ending == Round.Ending.DROP && tally.of("leak reports") < reported + 2) {
            if (System.nanoTime() > deadline) {
                throw new AssertionError("a dropped domain was not reported with the place that opened it");
            }
            System.gc();
            TimeUnit.MILLISECONDS.sleep(20);
        }
    }

    /** Counts leak reports and warnings. A logged error, or a logged exception of Java's own, fails the run. */
    private void watchLog() {
        LOG.setUseParentHandlers(false);
        LOG.addHandler(new Handler() {
            @Override
            public void publish(LogRecord record) {
                String text = new SimpleFormatter().formatMessage(record);
                Throwable thrown = record.getThrown();
                if (record.getLevel().equals(Level.SEVERE)
                        || (thrown instanceof RuntimeException && !(thrown instanceof FabricException))) {
                    fail(new AssertionError("logged: " + text, thrown));
                } else if (text.startsWith("LEAK") && text.contains("Needs.openInChild")) {
                    tally.count("leak reports");
                } else {
                    tally.count("logged " + text.replaceAll("(?s)[:\\d].*", "").strip());
                }
            }

            @Override
            public void flush() {}

            @Override
            public void close() {}
        });
    }

    private static ThreadFactory virtualThreads() throws ReflectiveOperationException {
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        return (ThreadFactory)
                Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
    }

    private static void fail(Throwable failure) {
        failure.printStackTrace();
        ParentProcess.exit(1);
    }
}
