package org.ofi4j.stress.misuse;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.random.RandomGenerator;
import org.ofi4j.Statistic;

/** Two domains under a storm of calls, from their opening to one of three ends. */
final class Round {
    static final int CALLS = 5000;
    private static final int CALLERS = 3;

    /** How the domains go. */
    enum Ending {
        /** The threads stop, and an {@link Audit} accounts for each operation. */
        AUDIT,
        /** They close under the threads. */
        CLOSE,
        /** They are left to the garbage collector. */
        DROP
    }

    final Tally tally;
    final Ledger ledger = new Ledger();
    /** The peeks that will claim a message, by context. */
    final Map<Long, Port> claims = new ConcurrentHashMap<>();

    final Call[] mix;
    final boolean hasSilentOperations;
    final Slots<Site> sites;

    private final String target;
    private final SplittableRandom random;
    private final List<Thread> threads = new ArrayList<>();
    private final AtomicInteger callsLeft = new AtomicInteger(CALLS);
    private final CountDownLatch spent = new CountDownLatch(1);
    private volatile boolean stopping;

    Round(String target, long seed, Tally tally) {
        this.target = target;
        this.tally = tally;
        random = new SplittableRandom(seed);
        mix = Call.mix(random);
        hasSilentOperations = random.nextBoolean();
        sites = new Slots<>(2, () -> new Site(target, random));
    }

    void run(ThreadFactory factory, Ending ending) throws InterruptedException {
        for (int i = 0; i < CALLERS; i++) {
            Caller caller = new Caller(this, random.split());
            threads.add(factory.newThread(() -> call(caller, ending)));
        }
        Caller sleeping = new Caller(this, random.split());
        Thread sleeper = factory.newThread(() -> {
            while (!stopping) {
                sleeping.sleepAtRandom();
                Thread.yield();
            }
        });
        threads.add(sleeper);
        threads.forEach(Thread::start);
        spent.await();
        if (ending == Ending.CLOSE) {
            closeAll();
        }
        stopping = true;
        for (Thread caller : threads.subList(0, CALLERS)) {
            caller.join();
        }
        if (ending == Ending.CLOSE) {
            closeAll(); // A caller may have opened one meanwhile.
        }
        while (sleeper.isAlive()) {
            // Its listener's own wait may swallow an interrupt.
            if (ending != Ending.CLOSE) {
                sleeper.interrupt();
            }
            sleeper.join(1000);
        }
        finish(ending);
    }

    private void call(Caller caller, Ending ending) {
        while (!stopping) {
            if (callsLeft.decrementAndGet() < 0) {
                spent.countDown();
                if (ending != Ending.CLOSE) {
                    return;
                }
                Thread.yield();
            }
            caller.callAtRandom();
        }
    }

    private void finish(Ending ending) throws InterruptedException {
        if (ending != Ending.CLOSE) {
            Audit audit = new Audit(this);
            audit.endWatchers();
            if (ending == Ending.AUDIT) {
                audit.closeEndpoints();
                audit.exchange();
            }
        }
        if (ending != Ending.DROP) {
            closeAll();
        }
        for (Site site : sites.all()) {
            site.blocks.all().forEach(Block::check);
            // libfabric's efa is known to report some receives twice. The ledger shows that no listener sees that.
            if (site.domain.statistic(Statistic.DUPLICATE_COMPLETIONS) > 0 && !target.matches("soft:efa(,.*)?")) {
                throw new AssertionError("the provider ended an operation twice");
            } else if (ending != Ending.DROP && !site.blocks.all().stream().allMatch(b -> b.region.isReleased())) {
                throw new AssertionError("a region outlived its domain");
            }
        }
    }

    private void closeAll() {
        sites.all().forEach(site -> site.domain.close());
    }

    void renewSite(RandomGenerator chooser) {
        if (callsLeft.get() > 0) {
            Site old = sites.replace(chooser, new Site(target, chooser));
            old.domain.close();
            old.blocks.all().forEach(Block::sealIfReleased);
            tally.count("domain closes");
        }
    }

    void interruptOne(RandomGenerator chooser) {
        threads.get(chooser.nextInt(threads.size())).interrupt();
    }
}
