package org.ofi4j.cli.soak;

import java.io.IOException;
import java.util.SplittableRandom;
import org.ofi4j.Domain;
import org.ofi4j.harness.Daemons;
import org.ofi4j.harness.ParentProcess;

/** The steady client's process. It answers each order with its {@link ExchangeTimes}, and ends at its first failure. */
final class SteadyMain {
    private static final int PAUSE_MILLIS = 2;

    private static volatile ExchangeTimes waits = ExchangeTimes.NONE;

    private SteadyMain() {}

    /** Takes the target, the server's port and the seed. */
    public static void main(String[] arguments) throws InterruptedException {
        ParentProcess.watch();
        ParentProcess.exitOnUncaughtException();
        SplittableRandom random = new SplittableRandom(Long.parseLong(arguments[2]));
        Client client = new Client(Domain.open(arguments[0]), Integer.parseInt(arguments[1]), random);
        ParentProcess.send("ready");
        Daemons.start("ofi4j-soak", () -> {
            while (true) {
                ParentProcess.receive();
                // The exchange that is under way may be the one that never ends.
                long before = waits.exchanges();
                while (waits.exchanges() == before) {
                    Thread.sleep(PAUSE_MILLIS);
                }
                ParentProcess.send("answer", waits);
            }
        });
        try {
            while (true) {
                long start = System.nanoTime();
                client.beginAny();
                client.finish();
                waits = waits.plus(System.nanoTime() - start, client.exchange);
                Thread.sleep(PAUSE_MILLIS);
            }
        } catch (IOException e) {
            Soak.reportFault("the steady client lost exchange " + (waits.exchanges() + 1) + ": " + e.getMessage());
            ParentProcess.exit(1);
        }
    }
}
