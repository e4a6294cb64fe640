package org.ofi4j.stress.misuse;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.Statistic;

/** The checks after a round's threads have stopped. */
final class Audit implements CompletionListener {
    private final Round round;
    private final List<Site> open;

    Audit(Round round) {
        this.round = round;
        open = round.sites.current();
    }

    /** A signal must wake each queue's watcher, after which no other thread takes entries. */
    void endWatchers() throws InterruptedException {
        for (Site site : open) {
            for (CompletionQueue queue : openQueues(site)) {
                if (!site.pollOnly.contains(queue)) {
                    endWatcher(queue);
                }
            }
        }
    }

    private void endWatcher(CompletionQueue queue) throws InterruptedException {
        CountDownLatch called = new CountDownLatch(1);
        while (!queue.tryWait(called::countDown)) {
            queue.poll(this, Integer.MAX_VALUE);
        }
        queue.signal();
        called.await();
    }

    private static List<CompletionQueue> openQueues(Site site) {
        return site.queues.all().stream()
                .filter(queue -> !site.closedQueues.contains(queue))
                .toList();
    }

    /** Each operation of an endpoint that is still open has reached a listener, or its close discards it. */
    void closeEndpoints() {
        for (Site site : open) {
            for (Port port : site.ports.all()) {
                if (port.endpoint().isOpen()) {
                    openQueues(site).forEach(this::empty);
                    long before = site.domain.statistic(Statistic.DISCARDS);
                    port.endpoint().close();
                    round.ledger.checkDiscards(port, site.domain.statistic(Statistic.DISCARDS) - before);
                    round.tally.count("audited endpoints");
                }
            }
        }
    }

    private void empty(CompletionQueue queue) {
        // A poll delivers nothing if all that it took belonged to closed endpoints.
        for (int idle = 0; idle < 3; idle++) {
            if (queue.poll(this, Integer.MAX_VALUE) > 0) {
                idle = 0;
            }
        }
    }

    /** The domains still work: new endpoints pass a message. */
    void exchange() {
        byte[] message = "still in working order".getBytes(UTF_8);
        Domain from = open.get(0).domain;
        Domain to = open.get(1).domain;
        List<CompletionQueue> queues = List.of(from.completionQueue(), to.completionQueue());
        Endpoint sender = from.endpoint(queues.get(0));
        Endpoint receiver = to.endpoint(queues.get(1));
        Region source = from.allocate(message.length);
        Region sink = to.allocate(message.length);
        source.put(0, message);
        Peer peer = sender.peer(receiver.address());
        CompletionListener strict = new CompletionListener() {
            @Override
            public void onCompletion(Completion completion) {}

            @Override
            public void onError(Completion completion) {
                throw completion.toException();
            }
        };
        boolean receiving = false;
        boolean sending = false;
        for (int entries = 0; entries < 2; Thread.yield()) {
            receiving = receiving || receiver.tryReceive(sink, 0, message.length, 0);
            sending = sending || sender.trySend(peer, source, 0, message.length, 0);
            entries += queues.get(0).poll(strict, 1) + queues.get(1).poll(strict, 1);
        }
        byte[] received = new byte[message.length];
        sink.get(0, received);
        if (!Arrays.equals(received, message)) {
            throw new AssertionError("a message arrived as " + Arrays.toString(received));
        }
    }

    @Override
    public void onCompletion(Completion completion) {
        round.ledger.note(completion);
    }

    @Override
    public void onError(Completion completion) {
        onCompletion(completion);
    }
}
