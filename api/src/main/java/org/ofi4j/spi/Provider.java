package org.ofi4j.spi;

import java.util.ArrayList;
import java.util.List;
import java.util.ServiceLoader;
import org.ofi4j.Adapter;
import org.ofi4j.DomainOptions;

/** Implements some targets. It is found by {@link ServiceLoader}. Threads: any, with no lock. */
public interface Provider {
    /** The targets that it knows, as {@code provider:fabric}, whether or not they are available here. */
    List<String> targets();

    /**
     * Opens a target.
     *
     * @throws IllegalArgumentException for a key or value that it does not know
     * @throws org.ofi4j.FabricException with ENODATA if the target is unavailable, saying why and how to get it
     */
    ProviderDomain open(Target target, DomainOptions options);

    /** The names of a target's devices. It throws as {@link #open} does. */
    List<String> devices(Target target);

    /** The same devices in the same order, each with its place in the host, which by default is unknown. */
    default List<Adapter> adapters(Target target) {
        return devices(target).stream().map(Adapter::new).toList();
    }

    /** All providers on the class path. */
    static List<Provider> installed() {
        return ServiceLoader.load(Provider.class, Provider.class.getClassLoader()).stream()
                .map(ServiceLoader.Provider::get)
                .toList();
    }

    /**
     * The installed provider of a target.
     *
     * @throws IllegalArgumentException if there is none
     */
    static Provider find(Target target) {
        List<String> known = new ArrayList<>();
        for (Provider provider : installed()) {
            if (provider.targets().contains(target.name())) {
                return provider;
            }
            known.addAll(provider.targets());
        }
        throw new IllegalArgumentException("unknown target " + target.name() + ": "
                + (known.isEmpty()
                        ? "no provider is on the class path; add ofi4j-java-provider or ofi4j-jni-bridge"
                        : "the providers on the class path know " + String.join(", ", known)));
    }
}
