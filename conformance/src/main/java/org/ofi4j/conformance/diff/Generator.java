package org.ofi4j.conformance.diff;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.ofi4j.AtomicOperation;
import org.ofi4j.AtomicType;
import org.ofi4j.Feature;
import org.ofi4j.Limit;

/** Makes a scenario from a seed: it proposes random steps, and keeps those that can be planned. */
final class Generator {
    private static final int MIN_STEPS = 8;
    private static final int MAX_STEPS = 36;
    private static final int TRIES_PER_STEP = 4;

    /** Where a protocol, an inject or a device's limit ends. */
    private static final int[] EDGES = {32, 4096, 8760, 8864, 8928, 2 * 8928, 64 * Key.KIB};

    private static final long[] TAGS = {0, 1, 1, 2, 3, 0x7000_0000_0000_0001L};
    private static final long[] MASKS = {1, 2, 3, Long.MAX_VALUE};

    private final Random random;
    private final SearchScope scope;
    private final Supported supported;
    private final List<Runnable> moves = new ArrayList<>();
    private Plan plan;
    private int serial;

    /** How often, in percent, this scenario gives a step each option that it could have. */
    private final int optionPercent;

    private Generator(long seed, SearchScope scope) {
        // Random's first values for neighbouring seeds are alike, and its algorithm is the same in every JDK.
        random = new Random(new Random(seed * 0x9E37_79B9_7F4A_7C15L).nextLong());
        this.scope = scope;
        supported = scope.supported();
        plan = Planner.plan(new Scenario(List.of()), supported);
        optionPercent = 8 + random.nextInt(25);
    }

    static Plan generate(long seed, SearchScope scope) {
        return new Generator(seed, scope).generate();
    }

    private Plan generate() {
        offer(8, this::exchange);
        offer(3, () -> add(send(endpoint())));
        offer(3, () -> add(receive(endpoint())));
        offer(supported.has(Feature.MULTI_RECEIVE) ? 2 : 0, this::fillMultiReceive);
        offer(supported.has(Feature.TAGGED) ? 3 : 0, this::peek);
        offer(supported.reads() ? 6 : 0, () -> access(pick(Verb.WRITE, Verb.WRITE, Verb.READ)));
        offer(supported.has(Feature.ATOMICS) ? 3 : 0, this::atomics);
        offer(supported.has(Feature.CANCEL) ? 2 : 0, this::cancel);
        offer(supported.holds() ? 2 : 0, this::abort);
        offer(2, this::close);
        offer(2, this::other);
        moves.add(this::exchange);
        open("a1");
        open("b1");
        if (chance(35)) {
            open(pick("a2", "b2"));
        }
        int steps = MIN_STEPS + random.nextInt(MAX_STEPS - MIN_STEPS);
        for (int i = 0; i < steps * TRIES_PER_STEP && plan.scenario.steps().size() < steps; i++) {
            pick(moves).run();
        }
        return plan;
    }

    /** Each scenario leaves out some kinds of move, so that it goes deeper with the others. */
    private void offer(int weight, Runnable move) {
        moves.addAll(Collections.nCopies(chance(65) ? weight : 0, move));
    }

    private boolean add(Step step) {
        List<Step> steps = new ArrayList<>(plan.scenario.steps());
        steps.add(step);
        Plan longer = scope.plan(steps);
        plan = longer == null ? plan : longer;
        return longer != null;
    }

    private void open(String name) {
        Step step = flags(Step.of(Verb.OPEN, name), Key.COUNTERS, Key.SHARED, Key.SPLIT, Key.NO_RETRY);
        step = chance(optionPercent / 2) ? step.with(Key.STRANGER) : step;
        step = chance(optionPercent / 2) ? step.with(Key.DELIVERY) : step;
        step = chance(optionPercent) ? step.with(Key.MINIMUM, pick(1, 16, 1024)) : step;
        boolean solicited =
                plan.endpoints.isEmpty() ? chance(20) : plan.endpoint("a1").has(Key.SOLICITED);
        if (!add(solicited && supported.has(Feature.SOLICITED_WRITES) ? step.with(Key.SOLICITED) : step)) {
            add(Step.of(Verb.OPEN, name));
        }
    }

    /** A send and a receive that is meant for it, in either order. */
    private void exchange() {
        Step send = send(endpoint());
        Step receive = receiveFor(send);
        for (Step step : chance(60) ? List.of(receive, send) : List.of(send, receive)) {
            add(step);
        }
    }

    private Step send(String from) {
        Step step = Step.of(Verb.SEND, name("s"), from, peerOf(from));
        step = step.with(Key.SIZE, split(size(supported.limit(Limit.MESSAGE_SIZE)), Limit.SEND_SEGMENTS));
        step = supported.has(Feature.TAGGED) && chance(45) ? step.with(Key.TAG, tag()) : step;
        step = chance(optionPercent) ? step.with(Key.DATA, pick(0L, 7L, 0xffff_ffffL)) : step;
        return flags(step, Key.DELIVERY, Key.MORE, pick(Key.INJECT, Key.SILENT));
    }

    private Step receive(String at) {
        return receiveFor(send(peerOf(at)));
    }

    private Step receiveFor(Step send) {
        Step step = aim(Step.of(Verb.RECEIVE, name("r"), send.name(2)), send);
        return flags(step.with(Key.SIZE, roomFor(send)), Key.MORE);
    }

    private Step aim(Step receive, Step send) {
        Step step = supported.has(Feature.DIRECTED_RECEIVE) && chance(optionPercent)
                ? receive.with(Key.FROM, send.name(1))
                : receive;
        if (!send.has(Key.TAG)) {
            return step;
        }
        long mask = chance(30) ? MASKS[random.nextInt(MASKS.length)] : 0;
        step = step.with(Key.TAG, send.number(Key.TAG) ^ (mask & tag()));
        return mask == 0 ? step : step.with(Key.IGNORE, mask);
    }

    private String roomFor(Step send) {
        int length = IntStream.of(send.segments()).sum();
        int room = chance(12) ? random.nextInt(length + 1) : length + pick(0, 0, 1, 100);
        return split(room, Limit.RECEIVE_SEGMENTS);
    }

    private void fillMultiReceive() {
        String from = endpoint();
        String to = peerOf(from);
        int size = pick(64, 200, 1500, 20_000, 150_000);
        Step receive = Step.of(Verb.RECEIVE, name("r"), to).with(Key.SIZE, size).with(Key.MULTI);
        int sends = 1 + random.nextInt(4);
        int postedAfter = random.nextInt(sends + 1);
        for (int i = 0; i <= sends; i++) {
            Step send = flags(Step.of(Verb.SEND, name("s"), from, to), Key.DELIVERY, Key.MORE);
            add(i == postedAfter ? aim(receive, send) : send.with(Key.SIZE, random.nextInt(size * 2 / 3)));
        }
    }

    private void peek() {
        Step send = send(endpoint()).with(Key.TAG, tag());
        if (chance(80)) {
            add(send);
        }
        Step peek = aim(Step.of(Verb.PEEK, name("p"), send.name(2)), send);
        if (add(chance(35) ? peek : peek.with(pick(Key.CLAIM, Key.CLAIM, Key.DISCARD)))) {
            if (chance(40)) {
                add(receiveFor(send));
            }
            Step take = Step.of(Verb.TAKE, name("t"), peek.name(0)).with(Key.SIZE, roomFor(send));
            add(chance(65) ? take : Step.of(Verb.DROP, name("d"), peek.name(0)));
        }
    }

    private Step access(Verb verb) {
        String from = endpoint();
        String to = peerOf(from);
        Step region = regionIn(to.substring(0, 1));
        int room = region.segments()[0];
        Step step =
                Step.of(verb, name(verb == Verb.WRITE ? "w" : verb == Verb.READ ? "g" : "x"), from, to, region.name(0));
        if (verb == Verb.ATOMIC) {
            step = step.with(Key.OP, Keywords.of(pick(AtomicOperation.values())))
                    .with(Key.TYPE, Keywords.of(pick(AtomicType.values())))
                    .with(Key.COUNT, pick(1, 2, 3, 8, 32))
                    .with(Key.AT, 8 * random.nextInt(4));
            step = flags(chance(40) ? step.with(Key.FETCH) : step, Key.DELIVERY);
        } else {
            int size = room > Key.MIB / 8 && chance(50) ? random.nextInt(room) : size(room);
            step = step.with(Key.SIZE, size).with(Key.AT, chance(20) ? room - size : random.nextInt(room - size + 1));
        }
        if (verb == Verb.WRITE) {
            step = flags(chance(40) ? step.with(Key.DATA, serial) : step, Key.DELIVERY, Key.HIGH_PPS, Key.INJECT);
            if (step.has(Key.DATA) && plan.endpoint(to).has(Key.SOLICITED)) {
                add(Step.of(Verb.RECEIVE, name("r"), to));
            }
        }
        if (chance(region.has(Key.RIGHTS) ? 60 : 3)) {
            step = step.with(Key.FORGE, region.has(Key.RIGHTS) ? "rights" : "key");
        }
        step = flags(step, Key.MORE, Key.SILENT);
        add(step);
        return step;
    }

    /** There are 190 pairs of operation and type, so they come in bursts. */
    private void atomics() {
        for (int i = random.nextInt(4); i >= 0; i--) {
            access(Verb.ATOMIC);
        }
    }

    private Step regionIn(String domain) {
        List<Step> there = plan.regions.values().stream()
                .filter(region -> region.name(1).equals(domain))
                .toList();
        if (!there.isEmpty() && chance(80)) {
            return pick(there);
        }
        int size = chance(3) ? Key.MIB + 4096 : pick(512, 512, 4096, 20_000, 20_000, 150_000);
        Step region = Step.of(Verb.REGION, name("m"), domain).with(Key.SIZE, size);
        region = chance(12) ? region.with(Key.RIGHTS, pick("none", "read", "write")) : region;
        add(region);
        return region;
    }

    private void cancel() {
        if (chance(50)) {
            add(receive(endpoint()));
        }
        List<PlannedOp> receives = plan.ops.values().stream()
                .filter(op -> op.is(Verb.RECEIVE) && (!op.ended || chance(15)))
                .toList();
        if (!receives.isEmpty()) {
            add(Step.of(Verb.CANCEL, pick(receives).name()));
        }
    }

    private void abort() {
        List<Step> held = new ArrayList<>();
        if (!supported.has(Feature.RMA) || chance(45)) {
            held.add(send(endpoint()).without(Key.INJECT).without(Key.SILENT));
            add(receiveFor(held.get(0)));
        }
        if (!add(Step.of(Verb.HOLD))) {
            return;
        }
        held.forEach(this::add);
        for (int i = random.nextInt(3) + 1 - held.size(); i > 0 && supported.has(Feature.RMA); i--) {
            held.add(access(pick(Verb.WRITE, Verb.READ)));
        }
        Collections.shuffle(held, random);
        for (Step step : held) {
            int place = step.verb() == Verb.SEND ? 0 : pick(0, 0, 0, 0, 3, 3, 3, 1);
            if (chance(75)) {
                add(Step.of(Verb.CLOSE, step.name(place)));
            }
        }
        add(Step.of(Verb.RELEASE));
    }

    private void close() {
        List<String> names = new ArrayList<>(pick(plan.ops.keySet(), plan.regions.keySet(), plan.endpoints.keySet()));
        String name = names.isEmpty() ? endpoint() : pick(names);
        if (add(Step.of(Verb.CLOSE, name)) && plan.endpoints.containsKey(name) && chance(60)) {
            open(name.substring(0, 1) + pick(2, 3));
        }
    }

    private void other() {
        String at = endpoint();
        add(
                switch (random.nextInt(7)) {
                    case 0 -> Step.of(Verb.FLUSH, at);
                    case 1 -> Step.of(Verb.SETTLE);
                    case 2 -> Step.of(Verb.WAIT, at);
                    case 3 -> flags(Step.of(Verb.SIGNAL, at), Key.LATE);
                    case 4 -> Step.of(Verb.FORGET, at, peerOf(at));
                    case 5 -> Step.of(Verb.COUNT, at).with(Key.WAIT);
                    default -> Step.of(Verb.COUNT, at).with(pick(Key.ADD, Key.SET), random.nextInt(100));
                });
    }

    private String endpoint() {
        List<String> open = plan.endpoints.values().stream()
                .filter(endpoint -> endpoint.open)
                .map(endpoint -> endpoint.name)
                .toList();
        return open.isEmpty() ? "a1" : pick(open);
    }

    private String peerOf(String name) {
        return pick(plan.endpoints.values().stream()
                .filter(endpoint -> !endpoint.name.equals(name))
                .flatMap(endpoint -> Collections.nCopies(endpoint.open ? 4 : 1, endpoint.name).stream())
                .toList());
    }

    private String name(String letter) {
        return letter + ++serial;
    }

    private long tag() {
        return TAGS[random.nextInt(TAGS.length)];
    }

    /** Mostly small, often at a protocol's edge, and seldom long. */
    private int size(long max) {
        int percent = random.nextInt(100);
        int size;
        if (percent < 70) {
            size = percent < 6 ? 0 : 1 + random.nextInt(percent < 45 ? 40 : 2000);
        } else if (percent < 88) {
            size = EDGES[random.nextInt(EDGES.length)] + (chance(50) ? pick(-1, 0, 1) : random.nextInt(64) - 32);
        } else if (percent < 99) {
            size = random.nextInt(percent < 94 ? 64 * Key.KIB : 320 * Key.KIB);
        } else {
            size = Key.MIB + pick(-1, 0, 1000);
        }
        return (int) (size <= max ? size : chance(30) ? max : size % (max + 1));
    }

    private String split(int size, Limit limit) {
        StringBuilder text = new StringBuilder();
        int left = size;
        for (int more = chance(optionPercent) ? random.nextInt((int) Math.min(4, supported.limit(limit))) : 0;
                more > 0;
                more--) {
            int part = random.nextInt(left + 1);
            text.append(part).append('+');
            left -= part;
        }
        return text.append(left).toString();
    }

    private Step flags(Step step, Key... keys) {
        Step flagged = step;
        for (Key key : keys) {
            flagged = chance(optionPercent) ? flagged.with(key) : flagged;
        }
        return flagged;
    }

    private boolean chance(int percent) {
        return random.nextInt(100) < percent;
    }

    @SafeVarargs
    private <T> T pick(T... choices) {
        return choices[random.nextInt(choices.length)];
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
