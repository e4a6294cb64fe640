package org.ofi4j.cli.soak;

import java.io.IOException;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.ofi4j.Domain;
import org.ofi4j.FabricException;
import org.ofi4j.harness.Daemons;
import org.ofi4j.harness.ParentProcess;

/**
 * A process that hosts a batch of clients, several at a time. The last few make long exchanges without end. The
 * process answers once only those are left, and the command then stops or kills it.
 */
record BatchMain(String target, int port, long seed) {
    private static final int THREADS = 12;
    /** Of a batch's clients, one in this many stays to the end. */
    private static final int CLIENTS_PER_VICTIM = 10;

    /** How many of a batch's clients are still there when it is killed. */
    static int victims(int clients) {
        return Math.max(1, clients / CLIENTS_PER_VICTIM);
    }

    /** Takes the target, the server's port, the seed, the first client's number, and the number after the last. */
    public static void main(String[] arguments) throws InterruptedException {
        ParentProcess.watch();
        ParentProcess.exitOnUncaughtException();
        BatchMain batch = new BatchMain(arguments[0], Integer.parseInt(arguments[1]), Long.parseLong(arguments[2]));
        batch.run(Integer.parseInt(arguments[3]), Integer.parseInt(arguments[4]));
    }

    private void run(int first, int end) throws InterruptedException {
        int victims = victims(end - first);
        int firstVictim = end - victims;
        AtomicInteger next = new AtomicInteger(first);
        CountDownLatch left = new CountDownLatch(firstVictim - first);
        for (int i = 0; i < THREADS; i++) {
            Daemons.start("ofi4j-soak", () -> {
                for (int number = next.getAndIncrement(); number < firstVictim; number = next.getAndIncrement()) {
                    visit(number);
                    left.countDown();
                }
            });
        }
        left.await();
        CountDownLatch busy = new CountDownLatch(victims);
        for (int i = firstVictim; i < end; i++) {
            int number = i;
            Daemons.start("ofi4j-soak", () -> stay(number, busy));
        }
        busy.await();
        ParentProcess.send("busy");
        Thread.currentThread().join();
    }

    private void visit(int number) throws InterruptedException {
        SplittableRandom random = randomOf(number);
        ClientBehaviour behaviour = ClientBehaviour.draw(random);
        try (Domain domain = Domain.open(target)) {
            behaviour.play(new Client(domain, port, random.split()), random);
        } catch (IOException | FabricException e) {
            fault(number, behaviour.name().toLowerCase(Locale.ROOT), e);
        }
    }

    private void stay(int number, CountDownLatch busy) throws InterruptedException {
        boolean counted = false;
        try (Domain domain = Domain.open(target)) {
            Client client = new Client(domain, port, randomOf(number));
            while (true) {
                client.beginLong();
                client.finish();
                if (!counted) {
                    counted = true;
                    busy.countDown();
                }
            }
        } catch (IOException | FabricException e) {
            // The server may give up a client whose process was stopped, and that client's exchange then fails.
            if (!counted || busy.getCount() > 0) {
                fault(number, "stays", e);
            }
            if (!counted) {
                busy.countDown();
            }
        }
    }

    private SplittableRandom randomOf(int number) {
        return new SplittableRandom(new SplittableRandom(seed).nextLong() + number);
    }

    private void fault(int number, String behaviour, Exception e) {
        Soak.reportFault("client " + (number + 1) + " (" + behaviour + ", on " + target + "): " + e.getMessage());
    }
}
