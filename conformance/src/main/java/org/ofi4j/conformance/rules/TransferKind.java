package org.ofi4j.conformance.rules;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.Locale;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.Operation;
import org.ofi4j.Peer;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.Fixture;

/** The ways to move a block between two parties. */
enum TransferKind {
    WRITE,
    READ,
    WRITE_WITH_DATA,
    SEND,
    TAGGED;

    private static final long TAG = 0x7A6;

    boolean isRma() {
        return this != SEND && this != TAGGED;
    }

    /** Skips the test unless both parties offer it at this size. */
    void require(Fixture fixture, long size) {
        if (this != SEND) {
            fixture.require(isRma() ? Feature.RMA : Feature.TAGGED);
        }
        Limit limit = isRma() ? Limit.RMA_SIZE : Limit.MESSAGE_SIZE;
        assumeTrue(size <= fixture.limit(limit), () -> "it is above the " + limit + " of " + fixture.limit(limit));
    }

    /** Whether the devices perform it, so that the target's program takes no part. */
    boolean isDeviceRma(Fixture fixture) {
        return isRma() && fixture.bothHave(this == READ ? Feature.DEVICE_READ : Feature.DEVICE_WRITE);
    }

    /** The initiator's operation. The number is its context and, where it can be, its remote data. */
    Operation start(Peer peer, Block local, Block remote, int number) {
        Operation operation =
                switch (this) {
                    case WRITE -> local.writeTo(peer, remote);
                    case READ -> local.readFrom(peer, remote);
                    case WRITE_WITH_DATA -> local.writeTo(peer, remote).data(number);
                    case SEND -> local.sendTo(peer).data(number);
                    case TAGGED -> local.sendTo(peer).data(number).tag(TAG);
                };
        return operation.context(number);
    }

    /** The receive that takes such a message. */
    Operation receive(Block into) {
        return this == TAGGED ? into.receive().tag(TAG) : into.receive();
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
}
