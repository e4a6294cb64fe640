package org.ofi4j.emulation.link.net;

import java.io.IOException;
import java.net.InetAddress;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.emulation.link.Link;
import org.ofi4j.emulation.link.LinkFactory;
import org.ofi4j.emulation.link.shm.MappableMemory;
import org.ofi4j.emulation.link.shm.SharedRings;
import org.ofi4j.internal.Log;
import org.ofi4j.spi.Memory;

/** Opens links on a real IPv4 address, each on a free port of its own. */
public record NetworkLinkFactory(InetAddress bind, IoBackend io, LinkMode mode, long greetingTimeoutNanos)
        implements LinkFactory {
    private static final long ORIGIN_NANOS = System.nanoTime() - 1_000_000_000;
    private static final KeyGenerator KEYS = new KeyGenerator();

    /** Checks that this host can listen on the address, so that a wrong one fails before any link is needed. */
    public NetworkLinkFactory {
        Log.EMULATION.prepare();
        try {
            io.listen(bind).destroy();
        } catch (IOException e) {
            throw cannotListen(bind, e);
        }
        if (mode != LinkMode.TCP) {
            SharedRings.removeAbandoned();
        }
    }

    private static FabricException cannotListen(InetAddress bind, IOException cause) {
        return new FabricException(
                ErrorCode.ENODATA,
                "the Java provider cannot listen on " + bind.getHostAddress()
                        + ", which must be an address of this host: " + cause.getMessage(),
                cause);
    }

    @Override
    public Link open(Lock lock) {
        try {
            return new NetworkLink(this, lock);
        } catch (IOException e) {
            throw cannotListen(bind, e);
        }
    }

    @Override
    public String description() {
        return mode.description + " (" + io + ")";
    }

    @Override
    public @Nullable Lock lock() {
        return null;
    }

    @Override
    public long nanoTime() {
        return System.nanoTime() - ORIGIN_NANOS;
    }

    @Override
    public long randomLong() {
        return KEYS.nextLong();
    }

    @Override
    public Memory allocate(long sizeBytes) {
        return mode == LinkMode.TCP || io == IoBackend.NIO
                ? Memory.allocate(sizeBytes)
                : MappableMemory.allocate(sizeBytes);
    }

    @Override
    public void release(Memory memory) {
        MappableMemory.withdraw(memory);
    }
}
