package org.ofi4j.stress.wire;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.Peer;
import org.ofi4j.Statistic;
import org.ofi4j.emulation.link.LinkAddress;

/**
 * One input, played between a Java device and a peer that sends it anything. A frame starts out plausible and is then
 * damaged, because random bytes would never pass the hello. On efa most of the damage goes to the packets.
 */
final class Encounter {
    private static final long SECOND = 1_000_000_000;
    private static final long PROOF_TAG = 0x7a67_7a67_7a67L;
    private static final int MOST_STEPS = 100;

    /** From a range for documentation. Only a {@link PuppetLink} ever sees it. */
    private static final int ANOTHER_HOST = 0xc0000201;

    private final Script script;
    private final boolean rdm;
    private final PuppetLink link;
    private final Domain domain;
    private final Owner owner;
    private final Caller caller;
    private final Packets packets;
    private final Peer peer;
    private ByteBuffer heldBack = Caller.bytes(0);

    private Encounter(Script script, boolean rdm, PuppetLink link, Domain domain, boolean solicited) {
        this.script = script;
        this.rdm = rdm;
        this.link = link;
        this.domain = domain;
        owner = new Owner(domain, new EndpointOptions().unsolicitedWriteReceive(!solicited));
        boolean foreign = script.oneIn(16);
        caller = new Caller(owner.endpoint.address(), foreign ? ANOTHER_HOST : LinkAddress.LOOPBACK, 2000);
        peer = foreign ? null : owner.endpoint.peer(caller.address());
        packets = new Packets(script, owner.estate, caller.rawAddress());
    }

    static void play(byte[] input, boolean rdm) {
        Script script = new Script(input);
        PuppetLink link = new PuppetLink(script.oneIn(2));
        String generation = script.oneIn(rdm ? 2 : 8) ? "none" : "all";
        String target = (rdm ? "java:efa" : "java:efa-direct") + ",rdma=" + generation + ",reorder="
                + (script.oneIn(2) ? "on" : "off");
        try (Domain domain = link.open(target)) {
            new Encounter(script, rdm, link, domain, !rdm && generation.equals("all") && script.oneIn(2)).play();
        }
    }

    private void play() {
        Endpoint other = rdm ? owner.endpoint : owner.secondEndpoint(domain);
        Caller bystander = new Caller(other.address(), LinkAddress.LOOPBACK, 3000);
        bystander.use(link.connect());
        bystander.send(bystander.hello());
        owner.poll();
        for (int steps = 0; steps < MOST_STEPS && script.hasMore(); steps++) {
            step();
            owner.poll();
            if (!script.oneIn(4)) {
                caller.listen();
                link.pass(0);
            }
        }
        caller.use(null);
        for (int round = 0; round < 3; round++) {
            link.pass(11 * SECOND);
            owner.poll();
        }
        // On efa, a transmit that waits for the peer's program ends by the API's timeout, whose clock is the true one.
        assertThat(rdm || owner.transmits.isEmpty()).as("all work has ended").isTrue();
        requireServed(bystander);
        owner.estate.requireIntact();
        owner.endpoint.close();
        other.close(); // The provider asserts here that no work request has leaked.
        assertThat(domain.statistic(Statistic.DUPLICATE_COMPLETIONS)).isZero();
    }

    private void requireServed(Caller bystander) {
        if (rdm) {
            owner.expect(PROOF_TAG);
            ByteBuffer packet = Packets.proof(PROOF_TAG);
            bystander.send(bystander.request(Caller.SEND, packet.remaining()).put(packet));
        } else {
            bystander.send(bystander
                    .request(Caller.SEND, 0)
                    .put(Caller.AT_FLAGS, (byte) 1)
                    .putInt(32, Owner.PROOF));
        }
        link.pass(0);
        owner.poll();
        assertThat(owner.proven).as("another peer's message arrives").isTrue();
    }

    private void step() {
        if (caller.connection == null || !caller.connection.isOpen()) {
            greet();
            return;
        }
        switch (script.below(16)) {
            case 0, 1 -> owner.receive(script);
            case 2, 3 -> {
                if (peer != null) {
                    owner.transmit(script, peer);
                }
            }
            case 4, 5, 6 -> answer();
            case 7 -> disturb();
            default -> send(rdm && !script.oneIn(16) ? packet() : request());
        }
    }

    private void greet() {
        PuppetConnection dialled = link.dialled.pollLast();
        caller.use(dialled != null && dialled.isOpen() && !script.oneIn(4) ? dialled : link.connect());
        caller.sequence -= Math.min(caller.sequence, script.pick(0, 0, 0, 2));
        heldBack = Caller.bytes(0);
        send(caller.hello());
    }

    private void disturb() {
        switch (script.below(8)) {
            case 0 -> owner.estate.region(script.below(2)).close();
            case 1 -> greet();
            case 2 -> caller.connection.hangUp();
            case 3 -> {
                for (int left = rdm ? 0 : 2 * script.below(256); left > 0; left--) {
                    caller.send(caller.request(Caller.VOID, 0));
                }
            }
            default -> link.pass(script.pick(100_000, SECOND / 30, SECOND / 5, 11 * SECOND));
        }
    }

    private ByteBuffer packet() {
        ByteBuffer packet = packets.next();
        return caller.request(Caller.SEND, packet.remaining()).put(packet);
    }

    private ByteBuffer request() {
        int type = Caller.SEND + script.below(7) % 4;
        int length = (int) script.pick(0, 1, 8, 64, 300, 4096, 8928, 8929, 33_000, Caller.FRAGMENT);
        Estate.Range range = owner.estate.range(script, length);
        return caller.request(type, type <= Caller.WRITE ? length : 0)
                .put(Caller.AT_FLAGS, (byte) script.below(4))
                .putInt(Caller.AT_KEY, range.key())
                .putLong(Caller.AT_ADDRESS, range.address())
                .putInt(Caller.AT_TOTAL, length);
    }

    private void answer() {
        for (int left = 1 + script.below(8); left > 0 && !caller.asked.isEmpty(); left--) {
            Caller.Asked asked = caller.asked.remove();
            long number = asked.sequence();
            if (script.oneIn(6)) {
                byte status = (byte) (script.oneIn(2) ? 10 : script.below(256));
                send(Caller.frame(Caller.NAK, 0, number, number - 1).put(Caller.AT_STATUS, status));
            } else if (asked.type() == Caller.READ) {
                send(Caller.frame(Caller.READ_DATA, asked.total(), number, number - 1));
            } else {
                send(Caller.frame(Caller.ACK, 0, 0, number));
            }
        }
    }

    /** Sends a frame, perhaps damaged. Its end may wait for the next, so that the owner acts in the middle of it. */
    private void send(ByteBuffer frame) {
        script.damage(frame, rdm ? 64 : 8);
        int cut = script.oneIn(6) ? Math.min(frame.capacity(), script.below(256)) : frame.capacity();
        caller.send(heldBack);
        caller.send(frame.clear().slice(0, cut));
        heldBack = frame.slice(cut, frame.capacity() - cut);
    }
}
