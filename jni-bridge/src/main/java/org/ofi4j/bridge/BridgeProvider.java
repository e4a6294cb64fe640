package org.ofi4j.bridge;

import java.util.List;
import java.util.Set;
import org.ofi4j.Adapter;
import org.ofi4j.DomainOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.internal.Log;
import org.ofi4j.spi.Provider;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.Target;

/** Provides the {@code native:} and {@code soft:} targets. It loads nothing native until one is used. Threads: any. */
public final class BridgeProvider implements Provider {
    /** For {@link java.util.ServiceLoader}. */
    public BridgeProvider() {}

    @Override
    public List<String> targets() {
        return TargetSettings.TARGETS;
    }

    @Override
    public ProviderDomain open(Target target, DomainOptions options) {
        TargetSettings settings = offered(target);
        Libfabric library = LibraryLoader.take(settings);
        Set<Quirk> quirks = library.quirks(settings.fabric());
        int asked = (options.ordered() ? Shim.ORDERED : 0)
                | (options.resourceManagement() ? Shim.RESOURCE_MANAGEMENT : 0)
                | (options.unsafeAtomics() && settings.offersUnsafe() ? Shim.ATOMICS : 0)
                | (settings.hmem().isPresent() ? Shim.HMEM : 0)
                | (settings.neverBlocks() ? Shim.NEVER_BLOCKS : 0)
                | (settings.servesPeers() ? Shim.SERVES_PEERS : 0)
                | (quirks.contains(Quirk.REMOVAL_HITS_NEWER_PEER) ? Shim.REMOVES_NEWEST_FIRST : 0)
                | (quirks.contains(Quirk.TRUNCATION_CRASHES) && !settings.servesPeers() ? Shim.SPILLS : 0)
                | (quirks.contains(Quirk.EARLY_SHM) ? Shim.EARLY_SHM : 0)
                | (quirks.contains(Quirk.EARLY_TCP) ? Shim.SPLITS_DATA : 0)
                | (quirks.contains(Quirk.NO_SOLICITED_OPTION) ? Shim.NO_SOLICITED_OPTION : 0)
                | (quirks.contains(Quirk.REPORTS_RECEIVE_TWICE) && settings.guarded() ? Shim.DROPS_REPEATS : 0);
        try {
            int fabric = settings.fabric().ordinal();
            String device = device(settings, library);
            long handle = Shim.domainOpen(library.handle, fabric, device, settings.bind(), asked);
            if (handle == -ErrorCode.ENODATA.number()) {
                throw unavailable(settings, library);
            }
            Subdomains subdomains = new Subdomains(
                    quirks.contains(Quirk.SIBLINGS_SHARE_MESSAGES) && settings.guarded(),
                    () -> Shim.domainOpen(library.handle, fabric, device, settings.bind(), asked | Shim.SUBDOMAIN));
            return new NativeDomain(
                    ShimResults.check(handle, "open " + settings.name()), settings, library, subdomains);
        } catch (FabricException e) {
            LibraryLoader.giveBack(settings, library);
            throw e;
        }
    }

    @Override
    public List<String> devices(Target target) {
        return adapters(target).stream().map(Adapter::name).toList();
    }

    @Override
    public List<Adapter> adapters(Target target) {
        TargetSettings settings = offered(target);
        Libfabric library = LibraryLoader.take(settings);
        try {
            return adapters(settings, library);
        } finally {
            LibraryLoader.giveBack(settings, library);
        }
    }

    /** A target's settings, unless it is one that no guard makes safe and it does not accept that. */
    private static TargetSettings offered(Target target) {
        TargetSettings settings = TargetSettings.of(target);
        if (settings.offersUnsafe() || (settings.fabric().isEfa() && !settings.usesSameHostPeer())) {
            return settings;
        }
        String risk = settings.fabric() == Fabric.TCP
                ? "libfabric's tcp can lose sends that it reports as successful, one stalled peer can block others,"
                        + " and a peer that dies in the middle of a message can crash its receiver"
                : "libfabric's shm reports success for sends to a dead peer and for refused writes, and a fast sender"
                        + " can use up the receiver's memory";
        boolean isEfa = settings.usesSameHostPeer();
        throw new FabricException(
                ErrorCode.ENODATA,
                settings.name() + " is unavailable: " + (isEfa ? "shm=on" : "it") + " is off by default, because "
                        + risk + ". Add guards=partial to accept that, " + (isEfa ? "leave shm=on out, " : "")
                        + "or use java:efa, which is the safe choice without hardware");
    }

    private static String device(TargetSettings settings, Libfabric library) {
        return settings.fabric().isEfa() && settings.device().isEmpty()
                ? settings.placement()
                        .choose(adapters(settings, library), Log.BRIDGE)
                        .name()
                : settings.device();
    }

    private static List<Adapter> adapters(TargetSettings settings, Libfabric library) {
        List<Adapter> adapters = devices(settings, library).stream()
                .map(name -> library.topology.adapter(settings.fabric(), name))
                .toList();
        if (adapters.isEmpty()) {
            throw unavailable(settings, library);
        }
        return settings.placement().narrow(adapters, library.topology);
    }

    private static List<String> devices(TargetSettings settings, Libfabric library) {
        String names = Shim.libraryDevices(library.handle, settings.fabric().ordinal(), settings.bind());
        return names == null ? List.of() : names.lines().distinct().toList();
    }

    private static FabricException unavailable(TargetSettings settings, Libfabric library) {
        List<String> devices = devices(settings, library);
        String cause;
        if (settings.hmem().isPresent()
                && (settings.device().isEmpty() ? !devices.isEmpty() : devices.contains(settings.device()))) {
            cause = NativeDeviceMemory.lacking(library, settings.hmem().get());
        } else if (!devices.isEmpty()) {
            cause = settings.device().isEmpty()
                    ? library + " does not offer it with these options"
                    : "there is no device " + settings.device() + ", only " + String.join(", ", devices);
        } else if (settings.soft()) {
            cause = library + " was built without the efa provider, or FI_PROVIDER hides it";
        } else if (settings.fabric().isEfa()) {
            String fabric = settings.fabric().label;
            cause = library + " finds no EFA device for it. Use an EC2 instance with an EFA interface and AWS's EFA"
                    + " installer; without hardware, use soft:" + fabric + " or java:" + fabric;
        } else {
            cause = library + " lacks that provider, or FI_PROVIDER hides it"
                    + (settings.fabric() == Fabric.TCP
                            ? ", or " + settings.bind() + " is not an address of this host"
                            : ", or /dev/shm is too small");
        }
        return new FabricException(ErrorCode.ENODATA, settings.name() + " is unavailable: " + cause);
    }
}
