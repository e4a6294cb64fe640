package org.ofi4j.spi;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.locks.Condition;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.ofi4j.Scheduler;

@Timeout(60)
class QueueLockTest {
    private final QueueLock older = new QueueLock();
    private final QueueLock newer = new QueueLock();
    private boolean ready;
    private long total;

    private static <T> Future<T> spawn(Callable<T> task) {
        return Scheduler.system().spawn("test", task);
    }

    private static boolean isFreeForAnotherThread(QueueLock lock) throws Exception {
        return spawn(() -> lock.tryLock() && lock.unlockFully() == 1).get();
    }

    @Test
    void locksExcludeEachOtherOnlyOnceJoined() throws Exception {
        QueueLock third = new QueueLock();
        third.join(newer);
        older.lock();
        assertThat(isFreeForAnotherThread(third)).isTrue();
        older.unlock();

        newer.join(older);

        older.lock();
        assertThat(third.isHeldByCurrentThread()).isTrue();
        assertThat(isFreeForAnotherThread(third)).isFalse();
        older.unlock();
        assertThat(isFreeForAnotherThread(third)).isTrue();
    }

    @Test
    void aWaitThatBeganBeforeAJoinEndsWithAllItsHolds() throws Exception {
        Condition changed = newer.newCondition();
        CountDownLatch holding = new CountDownLatch(1);
        Future<Integer> holds = spawn(() -> {
            newer.relock(2);
            holding.countDown();
            while (!ready) {
                changed.await();
            }
            return older.unlockFully();
        });
        holding.await();

        older.join(newer);
        older.lock();
        ready = true;
        changed.signalAll();
        older.unlock();

        assertThat(holds.get()).isEqualTo(2);
    }

    @Test
    void joinsThatRaceLeaveOneLock() throws Exception {
        for (int seed = 0; seed < 50; seed++) {
            List<QueueLock> locks = Stream.generate(QueueLock::new).limit(16).toList();
            List<Future<?>> threads = new ArrayList<>();
            total = 0;
            for (int thread = 0; thread < 3; thread++) {
                Random random = new Random(3L * seed + thread);
                threads.add(spawn(() -> countUnderJoinedLocks(locks, random)));
            }
            for (Future<?> thread : threads) {
                thread.get();
            }
            assertThat(total).isEqualTo(3 * 500);
        }
    }

    private Void countUnderJoinedLocks(List<QueueLock> locks, Random random) {
        for (int i = 0; i < 500; i++) {
            QueueLock lock = locks.get(random.nextInt(locks.size()));
            lock.join(locks.get(random.nextInt(locks.size())));
            lock.join(locks.get(0));
            lock.lock();
            total++;
            lock.unlock();
        }
        return null;
    }
}
