package org.ofi4j.cli.soak;

import java.io.IOException;
import java.util.SplittableRandom;
import org.ofi4j.Domain;
import org.ofi4j.conformance.remote.ChildJvm;

/** The steady client's process. It answers each order with its {@link Waits}, and ends at its first failure. */
final class SteadyMain {
    private static final int PAUSE_MILLIS = 2;

    private static volatile Waits waits = Waits.NONE;

    private SteadyMain() {}

    /** Takes the target, the server's port and the seed. */
    public static void main(String[] arguments) throws InterruptedException {
        Parent.exitOnUncaughtException();
        SplittableRandom random = new SplittableRandom(Long.parseLong(arguments[2]));
        Client client = new Client(Domain.open(arguments[0]), Integer.parseInt(arguments[1]), random);
        Parent.answer("ready");
        Parent.follow(() -> {
            while (true) {
                Parent.awaitOrder();
                // The exchange that is under way may be the one that never ends.
                long before = waits.exchanges();
                while (waits.exchanges() == before) {
                    Thread.sleep(PAUSE_MILLIS);
                }
                Parent.answer(waits.toLine());
            }
        });
        try {
            while (true) {
                long start = System.nanoTime();
                client.beginAny();
                client.finish();
                waits = waits.plus(System.nanoTime() - start, client.exchange());
                Thread.sleep(PAUSE_MILLIS);
            }
        } catch (IOException e) {
            Parent.fault("the steady client lost exchange " + (waits.exchanges() + 1) + ": " + e.getMessage());
            ChildJvm.exit(1);
        }
    }
}
