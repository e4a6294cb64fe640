package org.ofi4j.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.aeron.Aeron;
import io.aeron.ExclusivePublication;
import io.aeron.Image;
import io.aeron.Publication;
import io.aeron.Subscription;
import io.aeron.driver.MediaDriver;
import io.aeron.driver.ThreadingMode;
import io.aeron.logbuffer.BufferClaim;
import io.aeron.logbuffer.FragmentHandler;
import io.aeron.logbuffer.FrameDescriptor;
import io.aeron.logbuffer.Header;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.agrona.CloseHelper;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.IdleStrategy;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Aeron IPC, with its fastest settings: an exclusive publication, claims where a message fits a frame, the largest
 * frames, polls on the image itself, and terms that are touched in advance. The leader holds the driver, on one thread
 * that naps, because two spinning parties may leave it no core.
 */
final class AeronConduit implements Conduit, FragmentHandler {
    private static final String CHANNEL = "aeron:ipc?term-length=16m|mtu=65504|sparse=false";
    private static final int FRAGMENTS_IN_A_POLL = 64;
    private static final long CONNECT_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final Naps naps = new Naps();
    private final @Nullable MediaDriver driver;
    private final Aeron aeron;
    private final ExclusivePublication publication;
    private final Image image;
    private final BufferClaim claim = new BufferClaim();
    private final UnsafeBuffer outgoing = new UnsafeBuffer(ByteBuffer.allocateDirect(1));
    private final UnsafeBuffer incoming = new UnsafeBuffer(ByteBuffer.allocateDirect(1));
    private int outgoingSize;
    private int assembled;
    private int messages;

    AeronConduit(Rendezvous place, boolean leads) throws IOException, InterruptedException {
        String own = RingConduit.sharedFolder()
                .resolve("ofi4j-aeron-" + UUID.randomUUID())
                .toString();
        driver = leads
                ? MediaDriver.launch(new MediaDriver.Context()
                        .aeronDirectoryName(own)
                        .threadingMode(ThreadingMode.SHARED)
                        .sharedIdleStrategy(naps)
                        .dirDeleteOnShutdown(true))
                : null;
        try {
            String theirs = new String(place.exchange(own.getBytes(UTF_8), false, null), UTF_8);
            aeron = Aeron.connect(
                    new Aeron.Context().aeronDirectoryName(leads ? own : theirs).preTouchMappedMemory(true));
            publication = aeron.addExclusivePublication(CHANNEL, leads ? 1 : 2);
            image = imageOf(aeron.addSubscription(CHANNEL, leads ? 2 : 1));
        } catch (IOException | InterruptedException | RuntimeException e) {
            CloseHelper.quietClose(driver);
            throw e;
        }
    }

    private static Image imageOf(Subscription subscription) throws IOException, InterruptedException {
        long start = System.nanoTime();
        while (subscription.hasNoImages()) {
            if (System.nanoTime() - start > CONNECT_NANOS) {
                throw new IOException("the other party has not published for a minute");
            }
            Thread.sleep(1);
        }
        return subscription.imageAtIndex(0);
    }

    @Override
    public void prepare(int outgoingBytes, int incomingBytes, int window) {
        outgoingSize = outgoingBytes;
        if (outgoing.capacity() < outgoingBytes) {
            outgoing.wrap(ByteBuffer.allocateDirect(outgoingBytes));
        }
        if (incoming.capacity() < incomingBytes) {
            incoming.wrap(ByteBuffer.allocateDirect(incomingBytes));
        }
        naps.setBusy(true);
    }

    @Override
    public boolean trySend(boolean more) throws IOException {
        long outcome;
        if (outgoingSize > publication.maxPayloadLength()) {
            outcome = publication.offer(outgoing, 0, outgoingSize);
        } else {
            outcome = publication.tryClaim(outgoingSize, claim);
            if (outcome > 0) {
                claim.putBytes(outgoing, 0, outgoingSize).commit();
            }
        }
        if (outcome == Publication.CLOSED || outcome == Publication.MAX_POSITION_EXCEEDED) {
            throw new IOException("Aeron's publication has ended: " + Publication.errorString(outcome));
        }
        return outcome > 0;
    }

    @Override
    public int poll() {
        messages = 0;
        image.poll(this, FRAGMENTS_IN_A_POLL);
        return messages;
    }

    @Override
    public void onFragment(DirectBuffer buffer, int offset, int length, Header header) {
        incoming.putBytes(assembled, buffer, offset, length);
        assembled += length;
        if ((header.flags() & FrameDescriptor.END_FRAG_FLAG) != 0) {
            assembled = 0;
            messages++;
        }
    }

    @Override
    public void rest() {
        naps.setBusy(false);
    }

    @Override
    public void close() {
        CloseHelper.closeAll(aeron, driver);
    }

    /** During a trial the driver must clean terms and raise limits in time. Between trials it should not be felt. */
    private static final class Naps implements IdleStrategy {
        private static final long BUSY_NANOS = 500_000;
        private static final long RESTING_NANOS = 100_000_000;

        private volatile boolean busy = true;
        private volatile @Nullable Thread sleeper;

        void setBusy(boolean on) {
            busy = on;
            LockSupport.unpark(sleeper);
        }

        @Override
        public void idle(int work) {
            if (work == 0) {
                idle();
            }
        }

        @Override
        public void idle() {
            sleeper = Thread.currentThread();
            LockSupport.parkNanos(busy ? BUSY_NANOS : RESTING_NANOS);
        }

        @Override
        public void reset() {}
    }
}
