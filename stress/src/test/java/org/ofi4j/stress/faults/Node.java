package org.ofi4j.stress.faults;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.stream.Collectors;
import org.ofi4j.harness.ChildCommand;
import org.ofi4j.stress.Child;

/** A test's handle on a {@link Member}. */
final class Node implements AutoCloseable {
    final Host host;
    final int number;
    /** Each lane's address and region. */
    final List<String> cards = new ArrayList<>();

    private final Child child;
    private boolean killed;

    Node(Host host, int number, Duration transmitTimeout) {
        this.host = host;
        this.number = number;
        ChildCommand command =
                Child.command(Member.class, List.of("-Xmx256m"), Integer.toString(number), transmitTimeout.toString());
        child = Child.start(command.prefix(host.entrance()));
    }

    String ask(String line) {
        child.send(line);
        return child.expect(Member.ANSWER, Cluster.PATIENCE);
    }

    void open(String target) {
        cards.add(ask("open " + target + (target.startsWith("native:shm") ? "" : ",bind=" + host.address)));
    }

    void meet(Node other) {
        ask("meet " + other.number + " " + String.join(" ", other.cards));
    }

    /** The port that a lane's device listens on: bytes 6 and 7 of the 32 with which its address ends. */
    int port(int lane) {
        int end = cards.get(lane).indexOf(' ');
        return Integer.parseInt(cards.get(lane).substring(end - 52, end - 48), 16);
    }

    void suspend() {
        child.process().suspend();
    }

    void resume() {
        child.process().resume();
    }

    List<Tally> tallies() {
        List<Tally> tallies = new ArrayList<>();
        byte[] report = Base64.getDecoder().decode(ask("report"));
        try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(report))) {
            for (Object next = in.readObject(); next != null; next = in.readObject()) {
                tallies.add((Tally) next);
            }
        } catch (IOException | ClassNotFoundException e) {
            throw new AssertionError(e);
        }
        return tallies;
    }

    /** Its tallies of a peer, by lane. */
    List<Tally> of(Node peer) {
        return tallies().stream().filter(tally -> tally.peer == peer.number).toList();
    }

    /** What it has logged. */
    String log() {
        return child.output()
                .lines()
                .filter(line -> !line.startsWith(Member.ANSWER))
                .collect(Collectors.joining("\n"));
    }

    boolean endedByItself() {
        return !killed && child.process().onExit().isDone();
    }

    @Override
    public String toString() {
        return "member " + number;
    }

    /** Kills it, with signal 9. */
    @Override
    public void close() {
        killed = true;
        child.close();
    }
}
