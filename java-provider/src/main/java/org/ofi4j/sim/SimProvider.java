package org.ofi4j.sim;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Adapter;
import org.ofi4j.DomainOptions;
import org.ofi4j.spi.Provider;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.Target;

/** The targets {@code sim:efa} and {@code sim:efa-direct}. It is public for the service loader. */
public final class SimProvider implements Provider {
    /** The simulations that target strings have started, while they have open domains. */
    private static final Map<String, Simulation> SHARED = new HashMap<>();

    private final @Nullable Simulation simulation;
    private final @Nullable String host;

    /** For the service loader. */
    public SimProvider() {
        this(null, null);
    }

    SimProvider(@Nullable Simulation simulation, @Nullable String host) {
        this.simulation = simulation;
        this.host = host;
    }

    @Override
    public List<String> targets() {
        return List.of("sim:efa", "sim:efa-direct");
    }

    @Override
    public List<String> devices(Target target) {
        return adapters(target).stream().map(Adapter::name).toList();
    }

    @Override
    public List<Adapter> adapters(Target target) {
        Simulation.settingsOf(target);
        return new HostSettings(target).layout.candidates();
    }

    @Override
    public ProviderDomain open(Target target, DomainOptions options) {
        if (simulation != null) {
            return simulation.open(host, target, options);
        }
        long seed = Simulation.settingsOf(target).seed();
        new HostSettings(target).layout.chosen(); // A wrong target must leave no simulation behind.
        String common = target.without(HostSettings.KEYS).toString();
        synchronized (SHARED) {
            return SHARED.computeIfAbsent(common, text -> new Simulation(seed, () -> forget(text)))
                    .open(null, target, options);
        }
    }

    private static void forget(String target) {
        synchronized (SHARED) {
            SHARED.remove(target);
        }
    }
}
