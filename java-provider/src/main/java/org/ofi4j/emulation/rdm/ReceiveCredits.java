package org.ofi4j.emulation.rdm;

import org.agrona.collections.Long2LongHashMap;
import org.ofi4j.emulation.device.QueuePair;
import org.ofi4j.emulation.fabric.RawAddress;

/**
 * How many packets the device may take between two turns of an endpoint's progress: the receive depth. A flood could
 * use all of that each time, so a sender that has had less than its share then draws on a reserve.
 */
final class ReceiveCredits {
    private static final int RESERVE_PACKETS = 4096;

    private final QueuePair queuePair;
    private final int depth;
    private final int share;
    /** The packets of each sender. They are counted only once the depth is used up. */
    private final Long2LongHashMap bySender = new Long2LongHashMap(0);

    private int left;
    private int reserve;

    /** It has none until it is renewed. */
    ReceiveCredits(QueuePair queuePair, int depth) {
        this.queuePair = queuePair;
        this.depth = depth;
        share = Math.min(depth, TxOperation.WINDOW_PACKETS);
    }

    /** Whether any sender's packet may pass. */
    boolean anyLeft() {
        return left > 0;
    }

    boolean areAllLeft() {
        return left == depth;
    }

    boolean has(int device, int sourceQp) {
        return left > 0 || (reserve > 0 && packetsOf(RawAddress.identity(device, sourceQp, 0)) < share);
    }

    boolean tryTake(int device, int sourceQp) {
        if (left > 0) {
            left--;
            return true;
        }
        if (!has(device, sourceQp)) {
            return false;
        }
        reserve--;
        count(device, sourceQp);
        return true;
    }

    private long packetsOf(long sender) {
        if (bySender.isEmpty()) {
            queuePair.forEachUntakenArrival(work -> count(work.sourceDevice, work.sourceQp));
        }
        return bySender.get(sender);
    }

    private void count(int device, int sourceQp) {
        long sender = RawAddress.identity(device, sourceQp, 0);
        bySender.put(sender, bySender.get(sender) + 1);
    }

    /** The protocol has taken all packets. */
    void renew() {
        left = depth;
        reserve = RESERVE_PACKETS;
        if (!bySender.isEmpty()) {
            bySender.clear();
        }
    }
}
