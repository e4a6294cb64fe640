package org.ofi4j.emulation;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.ofi4j.Adapter;
import org.ofi4j.DomainOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.emulation.link.net.IoBackend;
import org.ofi4j.emulation.link.net.LinkMode;
import org.ofi4j.emulation.link.net.NetworkLinkFactory;
import org.ofi4j.spi.Provider;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.Target;

/** The targets {@code java:efa} and {@code java:efa-direct}. */
public final class JavaProvider implements Provider {
    private static final List<String> KEYS = Stream.concat(
                    Stream.of(
                            "link", "io", "bind", "reorder", "seed", "rdma", "profile", "guards", "timeout", "memlock"),
                    EmulatedHost.KEYS.stream())
            .toList();

    /** For the service loader. */
    public JavaProvider() {}

    @Override
    public List<String> targets() {
        return List.of("java:efa", "java:efa-direct");
    }

    @Override
    public List<String> devices(Target target) {
        return adapters(target).stream().map(Adapter::name).toList();
    }

    @Override
    public List<Adapter> adapters(Target target) {
        target.allowKeys(KEYS);
        open(target.without(EmulatedHost.KEYS), new DomainOptions()).close();
        return new EmulatedHost(target).candidates();
    }

    @Override
    public ProviderDomain open(Target target, DomainOptions options) {
        target.allowKeys(KEYS);
        new EmulatedHost(target).chosen(); // Each domain has devices of its own, so the choice only needs checking.
        EmulationSettings settings = EmulationSettings.of(target);
        LinkMode mode =
                LinkMode.valueOf(target.choice("link", "auto", "tcp", "shm").toUpperCase(Locale.ROOT));
        long timeoutNanos = settings.timeout().toNanos();
        return new EmulatedDomain(
                new NetworkLinkFactory(target.bind(), io(target), mode, timeoutNanos), settings, options);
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
