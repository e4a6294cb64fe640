package org.ofi4j.bench.peers;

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
import org.ofi4j.bench.runner.ControlChannel;

/**
 * Aeron IPC, with its fastest settings: an exclusive publication, claims where a message fits a frame, the largest
 * frames, polls on the image itself, and terms that are touched in advance. The leader holds the driver, on one thread
 * that parks, because two spinning sides may leave it no core.
 */
final class AeronTransport implements PeerTransport, FragmentHandler {
    private static final String CHANNEL = "aeron:ipc?term-length=16m|mtu=65504|sparse=false";
    private static final int FRAGMENT_LIMIT = 64;
    private static final long CONNECT_TIMEOUT_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final DriverIdleStrategy idleStrategy = new DriverIdleStrategy();
    private final @Nullable MediaDriver driver;
    private final Aeron aeron;
    private final ExclusivePublication publication;
    private final Image image;
    private final BufferClaim claim = new BufferClaim();
    private final UnsafeBuffer outgoing = new UnsafeBuffer(ByteBuffer.allocateDirect(1));
    private final UnsafeBuffer incoming = new UnsafeBuffer(ByteBuffer.allocateDirect(1));
    private int outgoingBytes;
    private int assembledBytes;
    private int messages;

    AeronTransport(ControlChannel control) throws IOException, InterruptedException {
        boolean leads = control.leads;
        String own = RingTransport.sharedFolder()
                .resolve("ofi4j-aeron-" + UUID.randomUUID())
                .toString();
        driver = leads
                ? MediaDriver.launch(new MediaDriver.Context()
                        .aeronDirectoryName(own)
                        .threadingMode(ThreadingMode.SHARED)
                        .sharedIdleStrategy(idleStrategy)
                        .dirDeleteOnShutdown(true))
                : null;
        try {
            String theirs = control.exchange(own);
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
            if (System.nanoTime() - start > CONNECT_TIMEOUT_NANOS) {
                throw new IOException("the other party has not published for a minute");
            }
            Thread.sleep(1);
        }
        return subscription.imageAtIndex(0);
    }

    @Override
    public void prepare(int outgoingBytes, int incomingBytes) {
        this.outgoingBytes = outgoingBytes;
        if (outgoing.capacity() < outgoingBytes) {
            outgoing.wrap(ByteBuffer.allocateDirect(outgoingBytes));
        }
        if (incoming.capacity() < incomingBytes) {
            incoming.wrap(ByteBuffer.allocateDirect(incomingBytes));
        }
        idleStrategy.setBusy(true);
    }

    @Override
    public boolean trySend(boolean more) throws IOException {
        long outcome;
        if (outgoingBytes > publication.maxPayloadLength()) {
            outcome = publication.offer(outgoing, 0, outgoingBytes);
        } else {
            outcome = publication.tryClaim(outgoingBytes, claim);
            if (outcome > 0) {
                claim.putBytes(outgoing, 0, outgoingBytes).commit();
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
        image.poll(this, FRAGMENT_LIMIT);
        return messages;
    }

    @Override
    public void onFragment(DirectBuffer buffer, int offset, int length, Header header) {
        incoming.putBytes(assembledBytes, buffer, offset, length);
        assembledBytes += length;
        if ((header.flags() & FrameDescriptor.END_FRAG_FLAG) != 0) {
            assembledBytes = 0;
            messages++;
        }
    }

    @Override
    public void endTrial() {
        idleStrategy.setBusy(false);
    }

    @Override
    public void close() {
        CloseHelper.closeAll(aeron, driver);
    }

    /** During a trial the driver must clean terms and raise limits in time. Between trials it should not be felt. */
    private static final class DriverIdleStrategy implements IdleStrategy {
        private static final long BUSY_PARK_NANOS = 500_000;
        private static final long IDLE_PARK_NANOS = 100_000_000;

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
            LockSupport.parkNanos(busy ? BUSY_PARK_NANOS : IDLE_PARK_NANOS);
        }

        @Override
        public void reset() {}
    }
}
