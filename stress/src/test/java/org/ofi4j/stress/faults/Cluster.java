package org.ofi4j.stress.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToIntBiFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Hosts on a switch, and members on them that all send to each other. */
final class Cluster implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("ofi4j.faults.patience", 120));

    private final Host hub = Host.newSwitch();
    private final Deque<Runnable> closers = new ArrayDeque<>(List.of(hub::close));
    private final List<Node> members = new ArrayList<>();

    Host host() {
        Host host = hub.attach();
        closers.push(host::close);
        return host;
    }

    Node start(Host host, Duration transmitTimeout) {
        Node node = new Node(host, members.size(), transmitTimeout);
        members.add(node);
        closers.push(node::close);
        return node;
    }

    static void introduce(List<Node> nodes) {
        forEachPair(nodes, Node::meet);
    }

    static void run(List<Node> nodes, int rounds) {
        nodes.forEach(node -> node.ask("rounds " + rounds));
    }

    /** Waits until each of these has had another good round with each of the others, on each lane. */
    static void awaitProgress(List<Node> nodes) {
        Map<Node, List<Tally>> before = reports(nodes);
        for (Node node : nodes) {
            List<Tally> old = before.get(node);
            await(node, "progress", (i, tally) -> !isAmong(nodes, tally) || tally.goodRounds > old.get(i).goodRounds);
        }
    }

    /** Ends the traffic, and waits until each send among these that succeeded has been received. */
    static void awaitDelivery(List<Node> nodes) {
        awaitDelivery(nodes, (sender, tally) -> 0);
    }

    /** The same for the sends from a number on, which depends on the sender and its tally. */
    static void awaitDelivery(List<Node> nodes, ToIntBiFunction<Node, Tally> first) {
        run(nodes, 0);
        nodes.forEach(node -> await(node, "the end of its transmits", (i, tally) -> tally.outstanding == 0));
        Map<Node, List<Tally>> senders = reports(nodes);
        for (Node node : nodes) {
            await(node, "all that was sent", (i, tally) -> {
                BitSet missing = new BitSet();
                for (Node sender : nodes) {
                    for (Tally theirs : senders.get(sender)) {
                        if (sender.number == tally.peer && theirs.peer == node.number && theirs.lane == tally.lane) {
                            missing.or(theirs.sent);
                            missing.clear(0, first.applyAsInt(sender, theirs));
                        }
                    }
                }
                missing.andNot(tally.received);
                return missing.isEmpty();
            });
        }
    }

    static void assertNoErrors(List<Node> nodes) {
        forEachPair(
                nodes,
                (node, peer) -> assertThat(node.of(peer))
                        .as("%s towards %s", node, peer)
                        .isNotEmpty()
                        .allMatch(tally -> tally.errors.isEmpty()));
    }

    /** Waits until all tallies of a node, each with its place among them, meet a condition. */
    static void await(Node node, String what, BiPredicate<Integer, Tally> condition) {
        awaitNone(node + " waited in vain for " + what, node, () -> {
            List<Tally> tallies = node.tallies();
            return IntStream.range(0, tallies.size())
                    .filter(i -> !condition.test(i, tallies.get(i)))
                    .mapToObj(tallies::get)
                    .toList();
        });
    }

    private static void awaitNone(String complaint, Node node, Supplier<List<Tally>> laggards) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        for (List<Tally> late = laggards.get(); !late.isEmpty(); late = laggards.get()) {
            if (System.nanoTime() > deadline) {
                throw new AssertionError(complaint + ": " + late + "\n" + node.log());
            }
            Host.hold(Duration.ofMillis(50));
        }
    }

    static Map<Node, List<Tally>> reports(List<Node> nodes) {
        return nodes.stream().collect(Collectors.toMap(Function.identity(), Node::tallies));
    }

    private static boolean isAmong(List<Node> nodes, Tally tally) {
        return nodes.stream().anyMatch(node -> node.number == tally.peer);
    }

    private static void forEachPair(List<Node> nodes, BiConsumer<Node, Node> action) {
        for (Node node : nodes) {
            nodes.stream().filter(other -> other != node).forEach(other -> action.accept(node, other));
        }
    }

    /** Fails if a member has died, which to the others looks like any long break. */
    @Override
    public void close() {
        List<Node> dead = members.stream().filter(Node::endedByItself).toList();
        closers.forEach(Runnable::run);
        assertThat(dead.stream().map(node -> node + ": " + node.log()))
                .as("members that ended by themselves")
                .isEmpty();
    }
}
