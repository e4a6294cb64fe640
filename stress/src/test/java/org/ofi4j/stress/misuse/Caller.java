package org.ofi4j.stress.misuse;

import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Counter;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.OperationKind;
import org.ofi4j.Region;

/** One thread's random calls. As a listener it throws, and makes further calls, closes among them. */
final class Caller implements CompletionListener {
    private static final Duration ENDLESS = Duration.ofSeconds(-1);
    private static final int DEEPEST = 3;
    private static final List<Class<?>> REFUSALS =
            List.of(IllegalStateException.class, IllegalArgumentException.class, IndexOutOfBoundsException.class);

    private final Round round;
    private final SplittableRandom random;
    private final Poster poster;
    private int depth;

    private static final class ListenerFailure extends RuntimeException {
        ListenerFailure() {
            super(null, null, false, false);
        }
    }

    private interface Attempt {
        void run() throws InterruptedException;
    }

    Caller(Round round, SplittableRandom random) {
        this.round = round;
        this.random = random;
        poster = new Poster(round, random);
    }

    void callAtRandom() {
        round.tally.count(Tally.CALLS);
        attempt(() -> call(round.mix[random.nextInt(round.mix.length)], round.sites.pick(random)));
    }

    /** Waits without a timeout, so that a lost wake-up is a hang. */
    void sleepAtRandom() {
        Site site = round.sites.pick(random);
        attempt(() -> {
            if (random.nextInt(8) == 0) {
                site.counters.pick(random).await(Long.MAX_VALUE, ENDLESS);
            } else {
                site.queues.pick(random).await(this, 16, 1 + random.nextInt(3), ENDLESS);
            }
        });
    }

    /** Lets pass only the exceptions that the API documents. */
    private void attempt(Attempt call) {
        try {
            call.run();
        } catch (FabricException e) {
            round.tally.count("threw " + e.code());
        } catch (InterruptedException | ListenerFailure e) {
            round.tally.count("threw " + e.getClass().getSimpleName());
        } catch (RuntimeException e) {
            // One of these from deeper down is an accident, not a check.
            if (!REFUSALS.contains(e.getClass())
                    || e.getStackTrace().length == 0
                    || !e.getStackTrace()[0].getClassName().matches("org\\.ofi4j\\.(internal\\.(core\\.)?)?\\w+")) {
                throw e;
            }
            round.tally.count("threw " + e.getClass().getSimpleName());
        }
    }

    private void call(Call call, Site site) throws InterruptedException {
        Port port = site.ports.pick(random);
        switch (call) {
            case SEND, SEND_TAGGED, WRITE, READ -> poster.transmit(call, port);
            case RECEIVE, RECEIVE_TAGGED, MULTI_RECEIVE -> poster.receive(call, port);
            case PEEK, CLAIM -> poster.peek(call, port);
            case CANCEL -> port.endpoint().cancelReceive(round.ledger.recent(random.nextInt(16)));
            case FLUSH -> port.endpoint().flush();
            case POLL -> site.queues.pick(random).poll(this, random.nextInt(20));
            case AWAIT -> site.queues.pick(random).await(this, 8, 1 + random.nextInt(3), shortTime());
            case SIGNAL -> site.queues.pick(random).signal();
            case TRY_WAIT -> site.queues.pick(random).tryWait(() -> round.tally.count("callbacks"));
            case DESCRIPTOR -> site.queues.pick(random).descriptor();
            case COUNT -> count(site.counters.pick(random));
            case AWAIT_COUNT -> site.counters.pick(random).await(random.nextInt(1000), shortTime());
            case TOUCH_BYTES -> touch(site.scratch.pick(random));
            case INSPECT -> site.domain.unclosed();
            case INTERRUPT -> round.interruptOne(random);
            case CLOSE_PEER ->
                port.endpoint()
                        .peer(round.sites
                                .pick(random)
                                .ports
                                .pick(random)
                                .endpoint()
                                .address())
                        .close();
            default -> renew(call, site);
        }
    }

    private void renew(Call call, Site site) {
        boolean close = random.nextInt(8) > 0; // Otherwise it is left to its domain.
        switch (call) {
            case RENEW_BLOCK -> {
                Block old = site.blocks.replace(random, site.newBlock(random));
                closeIf(close, old.region::close);
                site.blocks.all().forEach(Block::sealIfReleased);
            }
            case RENEW_SCRATCH -> {
                Region other = round.sites.pick(random).scratch.pick(random);
                closeIf(close, site.scratch.replace(random, site.newScratch(random, other))::close);
            }
            case RENEW_QUEUE -> {
                CompletionQueue old = site.queues.replace(random, site.newQueue(random));
                for (Port user : site.ports.current()) {
                    if (user.queues().contains(old) && random.nextInt(8) > 0) {
                        user.endpoint().close();
                    }
                }
                site.ports.renew(port -> !port.endpoint().isOpen(), () -> site.newPort(random));
                closeIf(close, () -> site.close(old));
            }
            case RENEW_COUNTER -> closeIf(close, site.counters.replace(random, site.domain.counter())::close);
            case RENEW_ENDPOINT -> {
                closeIf(close, site.ports.replace(random, site.newPort(random)).endpoint()::close);
                site.blocks.all().forEach(Block::sealIfReleased);
            }
            default -> round.renewSite(random);
        }
    }

    private void closeIf(boolean close, Runnable closing) {
        round.tally.count(close ? "closes" : "drops");
        if (close) {
            closing.run();
        }
    }

    private void count(Counter counter) {
        switch (random.nextInt(8)) {
            case 0 -> counter.add(1);
            case 1 -> counter.set(0);
            case 2 -> counter.addErrors(1);
            case 3 -> counter.errors();
            default -> counter.value();
        }
    }

    private void touch(Region region) {
        long offset = random.nextLong(region.size() + 1);
        var view = region.view(offset, 8);
        region.get(offset, new byte[8]);
        if (!view.isReadOnly()) {
            view.putLong(0, offset);
        }
    }

    private Duration shortTime() {
        return Duration.ofNanos(random.nextBoolean() ? 0 : random.nextInt(200_000));
    }

    @Override
    public void onCompletion(Completion completion) {
        round.ledger.note(completion);
        round.tally.count(completion.error() == ErrorCode.SUCCESS ? Tally.COMPLETED : "failed " + completion.error());
        if (completion.kind() == OperationKind.PEEK) {
            Port claimant = round.claims.remove(completion.context());
            if (claimant != null && completion.error() == ErrorCode.SUCCESS) {
                attempt(() -> poster.takeClaimed(claimant, completion.context()));
            }
        }
        int whim = random.nextInt(400);
        if (whim < 10) {
            throw new ListenerFailure();
        } else if (whim < 60 && depth < DEEPEST) {
            depth++;
            try {
                callAtRandom();
            } finally {
                depth--;
            }
        }
    }

    @Override
    public void onError(Completion completion) {
        onCompletion(completion);
    }
}
