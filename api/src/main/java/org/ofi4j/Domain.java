package org.ofi4j;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.ofi4j.internal.Locks;
import org.ofi4j.internal.Log;
import org.ofi4j.internal.core.DomainCore;
import org.ofi4j.internal.diagnostics.Diagnostics;
import org.ofi4j.internal.diagnostics.WaitAnalyzer;
import org.ofi4j.spi.DeviceControl;
import org.ofi4j.spi.Memory;
import org.ofi4j.spi.Provider;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.Target;

/**
 * One device, and the owner of all regions, queues, counters and endpoints made on it. If a program drops
 * all of them without {@link #close()}, a garbage collection closes it, and logs a warning that says where it was
 * opened.
 *
 * <p>Threads: any thread may use a domain and all that it made. Each queue has a lock, which also orders the calls
 * on its endpoints, and which is not held while a listener runs or a thread waits. Some targets have one for all.
 */
public final class Domain implements AutoCloseable {
    final DomainCore core;
    private final boolean unsafeRegistration;

    private Domain(String target, ProviderDomain provider, DomainOptions options) {
        unsafeRegistration = options.unsafeRegistration();
        core = new DomainCore(
                target,
                provider,
                options,
                Diagnostics::new,
                (code, providerError, context, peer, text) ->
                        new FabricException(code, providerError, context, Peer.of(peer), text));
    }

    /** Opens the target named by the property {@code ofi4j.target}, else {@code OFI4J_TARGET}, else native:efa. */
    public static Domain open() {
        String fromEnvironment = Objects.requireNonNullElse(System.getenv("OFI4J_TARGET"), "native:efa");
        return open(System.getProperty("ofi4j.target", fromEnvironment));
    }

    /**
     * Opens a target, written {@code provider:fabric[,key=value…]}. It never falls back to another.
     *
     * @throws IllegalArgumentException if the text is malformed, or names an unknown target, key or value
     * @throws FabricException with {@link ErrorCode#ENODATA} if a library or device is missing
     */
    public static Domain open(String target) {
        return open(target, new DomainOptions());
    }

    /** Like {@link #open(String)}, with options. */
    public static Domain open(String target, DomainOptions options) {
        return open(Provider.find(Target.parse(target)), target, options);
    }

    /** Opens a target of a given provider, which need not be installed as a service. */
    public static Domain open(Provider provider, String target, DomainOptions options) {
        Log.API.prepare();
        DomainOptions chosen = options.copy();
        Domain domain = new Domain(target, provider.open(Target.parse(target), chosen), chosen);
        Set<Feature> missing = new TreeSet<>(chosen.required());
        missing.removeAll(domain.capabilities().features());
        if (!missing.isEmpty()) {
            domain.close();
            throw new FabricException(ErrorCode.ENODATA, target + " lacks the required " + missing);
        }
        return domain;
    }

    /** The targets that the providers on the class path know. Some may be unavailable on this machine. */
    public static List<String> targets() {
        return Provider.installed().stream()
                .flatMap(provider -> provider.targets().stream())
                .toList();
    }

    /** The names of a target's devices. It throws as {@link #open(String)} does. */
    public static List<String> devices(String target) {
        Target parsed = Target.parse(target);
        return Provider.find(parsed).devices(parsed);
    }

    /**
     * A target's {@linkplain #devices(String) devices}, each with its PCI address and NUMA node. If the target has the
     * key {@code numa} or {@code near}, both methods give only the nearest. It throws as {@link #open(String)} does.
     */
    public static List<Adapter> adapters(String target) {
        Target parsed = Target.parse(target);
        return Provider.find(parsed).adapters(parsed);
    }

    /** What it can do. */
    public Capabilities capabilities() {
        return core.capabilities;
    }

    /** Its clock and its threads. Code that takes both from here also runs in a simulation. */
    public Scheduler scheduler() {
        return core.scheduler;
    }

    /**
     * Allocates and registers zeroed memory, of no bytes or of more than 2 GiB too. Its content lasts until this
     * region, and each one that is made from it or from a view of it, {@linkplain Region#isReleased() is released}.
     */
    public Region allocate(long size, Access... access) {
        if (size < 0) {
            throw new IllegalArgumentException("a region's size must be at least 0, not " + size);
        }
        return size == 0 ? register(ByteBuffer.allocateDirect(0), access) : new Region(core.allocate(size, access));
    }

    /** Registers a direct buffer from its position to its limit. A read-only one can only be a source. */
    public Region register(ByteBuffer direct, Access... access) {
        if (!direct.isDirect()) {
            throw new IllegalArgumentException("a heap buffer cannot be registered, because the JVM moves it:"
                    + " use ByteBuffer.allocateDirect or Domain.allocate");
        }
        return new Region(core.registerBorrowed(Memory.of(direct), access));
    }

    /**
     * Registers memory of a GPU or another accelerator. The region has no view, and takes only the operations that the
     * adapters do alone: writes and reads, and on {@code efa-direct} receives and sends of more than {@link
     * Limit#INJECT_SIZE}. Any other gives EOPNOTSUPP at its post.
     *
     * <p>A region keeps its dmabuf alive. Memory at an address must stay allocated until the region {@linkplain
     * Region#isReleased() is released}, and since nothing can check it, needs {@link
     * DomainOptions#unsafeRegistration(boolean)}.
     *
     * @throws FabricException with EOPNOTSUPP if this domain lacks {@link Feature#DEVICE_MEMORY} or the memory's
     *     interface, and with EINVAL if there is no such memory
     */
    public Region register(DeviceMemory memory, Access... access) {
        Objects.requireNonNull(memory, "memory");
        if (memory instanceof DeviceMemory.AtAddress at
                && capabilities().has(at.allocator().feature())) {
            requireUnsafeRegistration();
        }
        return new Region(core.registerOnDevice(memory, access));
    }

    /**
     * Registers some bytes of a region of any domain again, under a key of their own. Each closes on its own. Device
     * memory stays with the emulation or with the bridge, whichever registered it.
     */
    public Region register(Region memory, long offset, long length, Access... access) {
        memory.core.range(offset, length);
        return new Region(memory.core.registerPart(core, offset, length, access));
    }

    /**
     * Registers memory by its address, such as a native library's. <b>Nothing can check it:</b> the bytes must be
     * readable and writable, and stay so until the region {@linkplain Region#isReleased() is released}, no region made
     * from it is left, and no {@linkplain Region#view view} of it is used any more. Otherwise the JVM may crash.
     *
     * @throws FabricException with EOPNOTSUPP unless {@link DomainOptions#unsafeRegistration(boolean)} allows it
     */
    public Region registerUnsafe(long address, long size, Access... access) {
        requireUnsafeRegistration();
        if (size < 1) {
            throw new IllegalArgumentException("a region at a raw address needs at least 1 byte, not " + size);
        }
        return new Region(core.registerBorrowed(Memory.unsafeAt(address, size), access));
    }

    private void requireUnsafeRegistration() {
        if (!unsafeRegistration) {
            throw new FabricException(
                    ErrorCode.EOPNOTSUPP,
                    "a wrong address can crash the JVM, so this needs DomainOptions.unsafeRegistration(true)");
        }
    }

    /** Opens a completion queue that can be awaited. */
    public CompletionQueue completionQueue() {
        return completionQueue(new QueueOptions());
    }

    /** Opens a completion queue. */
    public CompletionQueue completionQueue(QueueOptions options) {
        return new CompletionQueue(core.openQueue(options.size(), options.waitObject()));
    }

    /** Opens a counter at 0, to give to {@link EndpointOptions#counter}. */
    public Counter counter() {
        return new Counter(core.openCounter());
    }

    /** Opens an endpoint that reports to one queue. */
    public Endpoint endpoint(CompletionQueue queue) {
        return endpoint(queue, new EndpointOptions());
    }

    /** Opens an endpoint. */
    public Endpoint endpoint(CompletionQueue queue, EndpointOptions options) {
        return new Endpoint(core, queue, options);
    }

    /** The most elements that one atomic operation takes, or 0 if this domain does not offer it on that type. */
    public int atomicLimit(AtomicOperation operation, AtomicType type) {
        return core.whileOpen(
                () -> capabilities().has(Feature.ATOMICS) ? core.provider.atomicLimit(operation, type) : 0);
    }

    /** The value of a statistic. It can be read after the close. */
    public long statistic(Statistic statistic) {
        return Locks.call(core.lock, () -> core.statistic(statistic));
    }

    /**
     * The operations that have not ended, with what each waits for: by endpoint, transmits before receives, oldest
     * first. It drives no transfer. After the close there are none.
     */
    public List<OutstandingOperation> outstanding() {
        return WaitAnalyzer.outstanding(core).stream()
                .map(OutstandingOperation::new)
                .toList();
    }

    /**
     * Explains a hang to a person: a line for each endpoint, each {@linkplain #outstanding() outstanding operation} and
     * each peer towards which posts find no room. If a thread is stuck inside the provider, it says that after 5
     * seconds.
     */
    public String describe() {
        return WaitAnalyzer.describe(core);
    }

    /** One line for each endpoint and each region that is open, oldest first: what a program leaks if it ends now. */
    public List<String> unclosed() {
        return core.unclosed();
    }

    /** An optional part of the provider, such as {@link DeviceControl}. */
    public <T> Optional<T> extension(Class<T> type) {
        return core.whileOpen(() -> Optional.ofNullable(core.provider.extension(type)));
    }

    /** Closes endpoints, regions, queues and counters, in that order, and then the device. It may be repeated. */
    @Override
    public void close() {
        core.close();
    }

    @Override
    public String toString() {
        return core.target;
    }
}
