package org.ofi4j.cli.soak;

import java.io.IOException;
import org.ofi4j.conformance.remote.ChildJvm;

/** How a process of the soak talks to the command that started it: the other end of {@link Child}. Threads: any. */
final class Parent {
    static final String ANSWER = "soak-answer ";
    static final String FAULT = "soak-fault ";

    /** What a process does with its orders. */
    interface Script {
        void run() throws IOException, InterruptedException;
    }

    private Parent() {}

    static void answer(Object text) {
        System.out.println(ANSWER + text);
    }

    /** Tells of something that fails the soak, which goes on. */
    static void fault(String text) {
        System.out.println(FAULT + text.replace('\n', ' '));
    }

    /** Waits for an order, which is one byte. It ends the process if the parent has gone. */
    static void awaitOrder() throws IOException {
        if (System.in.read() < 0) {
            ChildJvm.exit(1);
        }
    }

    /** Runs a script on a thread of its own. */
    static void follow(Script script) {
        ChildJvm.daemon("ofi4j-soak-orders", () -> {
            try {
                script.run();
            } catch (IOException | InterruptedException e) {
                throw new IllegalStateException(e);
            }
        });
    }

    /** No thread of a soak may die unseen, whether it is the program's or the provider's. */
    static void exitOnUncaughtException() {
        Thread.setDefaultUncaughtExceptionHandler((thread, e) -> {
            e.printStackTrace();
            ChildJvm.exit(1);
        });
    }
}
