package org.ofi4j.bench;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Address;
import org.ofi4j.Domain;
import org.ofi4j.RemoteRegion;

/**
 * One side of a benchmark: its domain, and its line to the other side. Each method is one step that both sides take in
 * the same order. It gives up to 16 KiB, returns what the other side gave, and fails if that side is a minute late.
 */
final class Party {
    private final Domain domain;
    private final Rendezvous place;
    private final boolean leads;

    Party(Domain domain, Rendezvous place, boolean leads) {
        this.domain = domain;
        this.place = place;
        this.leads = leads;
    }

    /** Take the time from its scheduler, which a simulation replaces. */
    Domain domain() {
        return domain;
    }

    boolean leads() {
        return leads;
    }

    byte[] exchange(byte[] own) throws InterruptedException {
        return place.exchange(own, false, null);
    }

    Address exchange(Address own) throws InterruptedException {
        return Address.fromBytes(exchange(own.toBytes()));
    }

    RemoteRegion exchange(RemoteRegion own) throws InterruptedException {
        return RemoteRegion.fromBytes(exchange(own.toBytes()));
    }

    /** Without numbers, this is a barrier. */
    long[] exchange(long... own) throws InterruptedException {
        return swap(place, own, false, null);
    }

    /** An exchange that polls while it waits, since the other side's last operations may need that to end. */
    long[] meet(Runnable poll, long... own) throws InterruptedException {
        return swap(place, own, false, poll);
    }

    /** An exchange that sleeps for as long as the other side lives. */
    long[] hear(long... own) throws InterruptedException {
        return swap(place, own, true, null);
    }

    /** The same, for bytes. */
    byte[] answer(byte[] own) throws InterruptedException {
        return place.exchange(own, true, null);
    }

    /** Throws if the other side is known to have failed. It takes no step. */
    void checkAlive() {
        place.checkAlive();
    }

    Match match(Game game) {
        return new Match(place, game);
    }

    static long[] swap(Rendezvous place, long[] own, boolean patient, @Nullable Runnable meanwhile)
            throws InterruptedException {
        ByteBuffer bytes = ByteBuffer.allocate(own.length * Long.BYTES);
        bytes.asLongBuffer().put(own);
        byte[] answer = place.exchange(bytes.array(), patient, meanwhile);
        long[] theirs = new long[answer.length / Long.BYTES];
        ByteBuffer.wrap(answer).asLongBuffer().get(theirs);
        return theirs;
    }
}
