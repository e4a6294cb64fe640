package org.ofi4j.emulation;

import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.Locale;
import org.ofi4j.DomainOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.emulation.link.net.IoBackend;
import org.ofi4j.emulation.link.net.LinkMode;
import org.ofi4j.emulation.link.net.NetworkLink;
import org.ofi4j.spi.Provider;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.Target;

/** The targets {@code java:efa} and {@code java:efa-direct}. */
public final class JavaProvider implements Provider {
    private static final List<String> KEYS =
            List.of("link", "io", "bind", "reorder", "seed", "rdma", "profile", "guards", "timeout", "memlock");

    /** For the service loader. */
    public JavaProvider() {}

    @Override
    public List<String> targets() {
        return List.of("java:efa", "java:efa-direct");
    }

    @Override
    public List<String> devices(Target target) {
        open(target, new DomainOptions()).close();
        return List.of("java_0");
    }

    @Override
    public ProviderDomain open(Target target, DomainOptions options) {
        target.allowKeys(KEYS);
        EmulationSettings model = EmulationSettings.of(target);
        LinkMode mode =
                LinkMode.valueOf(target.choice("link", "auto", "tcp", "shm").toUpperCase(Locale.ROOT));
        InetAddress bind = target.bind();
        IoBackend io = io(target);
        try {
            return new EmulatedDomain(
                    new NetworkLink(bind, io, mode, model.timeout().toNanos()), model, options);
        } catch (IOException e) {
            throw new FabricException(
                    ErrorCode.ENODATA,
                    target + " cannot listen on " + bind.getHostAddress() + ", which must be an address of this host: "
                            + e.getMessage(),
                    e);
        }
    }

    private static IoBackend io(Target target) {
        String name = target.choice("io", "auto", "io_uring", "epoll", "nio");
        IoBackend io = name.equals("auto") ? IoBackend.best() : IoBackend.valueOf(name.toUpperCase(Locale.ROOT));
        Throwable cause = io.whyUnavailable();
        if (cause != null) {
            throw new FabricException(
                    ErrorCode.ENODATA, io + " is unavailable here (" + cause + "): leave out the key io", cause);
        }
        return io;
    }
}
