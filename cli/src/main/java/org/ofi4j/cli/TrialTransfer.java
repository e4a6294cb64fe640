package org.ofi4j.cli;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.ofi4j.Address;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Messenger;
import org.ofi4j.Peer;

/** One side of the doctor's transfer: it sends one message, receives one, and checks its bytes. */
record TrialTransfer(ByteBuffer arrived, CompletableFuture<?> received, CompletableFuture<?> sent) {
    /** It fits one send on every fabric, and is too long to be copied into a work request. */
    static final int BYTES = 4096;

    static TrialTransfer start(Messenger own, Address other, Duration timeout) {
        Peer peer = own.peer(other);
        ByteBuffer arrived = ByteBuffer.allocate(BYTES);
        return new TrialTransfer(
                arrived, own.receive(arrived, timeout), own.send(peer, ByteBuffer.wrap(message()), timeout));
    }

    private static byte[] message() {
        byte[] message = new byte[BYTES];
        new SplittableRandom(BYTES).nextBytes(message);
        return message;
    }

    /** Waits for its end. It throws what made it fail, which is ETIMEDOUT if it was not done in time. */
    void finish() {
        try {
            sent.join();
            received.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof FabricException failure ? failure : e;
        }
        if (!arrived.clear().equals(ByteBuffer.wrap(message()))) {
            throw new FabricException(ErrorCode.EIO, "the bytes that arrived are not those that were sent");
        }
    }
}
