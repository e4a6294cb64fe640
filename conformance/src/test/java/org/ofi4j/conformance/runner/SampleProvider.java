package org.ofi4j.conformance.runner;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.ofi4j.Capabilities;
import org.ofi4j.DomainOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Limit;
import org.ofi4j.conformance.faulty.Fault;
import org.ofi4j.spi.Provider;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.Target;

/**
 * The Java provider under other names, which meets with an accident when it opens a queue of {@link #UNLUCKY} entries.
 * As {@code native:sample} it passes for a libfabric, and as {@code plain:sample} it does not.
 */
public final class SampleProvider implements Provider {
    /** The size of the queue that triggers the accident, unless the key {@code size} names another. */
    public static final int UNLUCKY = 13;

    @Override
    public List<String> targets() {
        return List.of("native:sample", "plain:sample", "missing:sample");
    }

    @Override
    public ProviderDomain open(Target target, DomainOptions options) {
        if (target.provider().equals("missing")) {
            throw new FabricException(ErrorCode.ENODATA, "no sample device: plug one in");
        }
        String accident = target.choice("accident", "none", "refuse", "halt", "segv", "hang", "open");
        if (accident.equals("open")) {
            Runtime.getRuntime().halt(9);
        }
        Fault fault = new Fault() {
            @Override
            protected Capabilities capabilities(Capabilities real) {
                Map<Limit, Long> limits = Stream.of(Limit.values()).collect(Collectors.toMap(key -> key, real::limit));
                return new Capabilities("sample", "libfabric 9.10.1", "nothing", real.features(), limits, Set.of());
            }

            @Override
            protected void beforeOpenQueue(int size) {
                if (size == target.number("size", UNLUCKY)) {
                    meet(accident);
                }
            }
        };
        Target java = Target.parse("java:efa-direct,link=tcp,io=nio");
        return fault.around(Provider.find(java).open(java, options));
    }

    private static void meet(String accident) {
        switch (accident) {
            case "refuse" -> throw new FabricException(ErrorCode.EINVAL, "unlucky \u001b[2J<size>");
            case "halt" -> {
                System.err.println("last words");
                Runtime.getRuntime().halt(7);
            }
            case "segv" -> writeToAddressZero();
            case "hang" -> new CompletableFuture<Void>().join();
            default -> {}
        }
    }

    private static void writeToAddressZero() {
        try {
            Class<?> unsafe = Class.forName("sun.misc.Unsafe");
            var instance = unsafe.getDeclaredField("theUnsafe");
            instance.setAccessible(true);
            unsafe.getMethod("putLong", long.class, long.class).invoke(instance.get(null), 0L, 0L);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public List<String> devices(Target target) {
        return List.of("sample");
    }
}
