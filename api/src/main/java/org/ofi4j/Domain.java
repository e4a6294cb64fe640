package org.ofi4j;

import java.io.Closeable;
import java.nio.ByteBuffer;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.internal.Log;
import org.ofi4j.internal.guard.GuardedDomain;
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
 * <p>Threads: any thread may use a domain and all that it made. One lock orders their calls; it is not held while a
 * listener runs or a thread waits.
 */
public final class Domain implements AutoCloseable {
    private static final AtomicLong IDS = new AtomicLong();
    private static final boolean JMX = !"false".equals(System.getProperty("ofi4j.jmx"))
            && ModuleLayer.boot().findModule("java.management").isPresent();
    private static final int LOCK_PATIENCE_SECONDS = 5;

    /** Tells it from the process's other domains, in JMX and in recordings. */
    final long id = IDS.incrementAndGet();

    final ProviderDomain provider;
    final Lock lock;
    final Remains remains;
    final Watchdog watchdog;
    final OperationTable operations = new OperationTable(this);
    final Notifier notifier = new Notifier(this);
    final Set<Endpoint> endpoints = new LinkedHashSet<>();
    final Set<CompletionQueue> queues = new LinkedHashSet<>();
    final Set<Counter> counters = new LinkedHashSet<>();
    /** Those that are not released, and among them those that are closed. */
    final Roster<Region> regions = new Roster<>();

    final Roster<Region> lingering = new Roster<>();

    private final String target;
    private final Scheduler scheduler;
    private final Capabilities capabilities;
    private final long[] statistics = new long[Statistic.values().length];
    private final boolean recordOrigins;
    private final boolean unsafeRegistration;
    private boolean closed;

    private Domain(String target, ProviderDomain unguarded, DomainOptions options) {
        recordOrigins = options.recordOrigins();
        unsafeRegistration = options.unsafeRegistration();
        this.target = target;
        capabilities = unguarded.capabilities();
        provider = GuardedDomain.of(unguarded, capabilities);
        lock = provider.lock();
        scheduler = provider.scheduler();
        watchdog = new Watchdog(this, options);
        remains = new Remains(provider, "a domain on " + target + caller());
        if (!capabilities.has(Feature.SIMULATED)) { // A simulation holds nothing, and admits no other thread.
            remains.watch(this);
        }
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
        Log.prepare();
        DomainOptions chosen = options.copy();
        Domain domain = new Domain(target, provider.open(Target.parse(target), chosen), chosen);
        Set<Feature> missing = new TreeSet<>(chosen.required());
        missing.removeAll(domain.capabilities.features());
        if (!missing.isEmpty()) {
            domain.close();
            throw new FabricException(ErrorCode.ENODATA, target + " lacks the required " + missing);
        }
        domain.locked(domain.watchdog::start);
        if (JMX && !domain.capabilities.has(Feature.SIMULATED)) { // JMX's threads are no parties of a simulation.
            Closeable bean = DomainBean.register(domain);
            domain.locked(() -> domain.remains.add(bean, ""));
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
        return capabilities;
    }

    /** Its clock and its threads. Code that takes both from here also runs in a simulation. */
    public Scheduler scheduler() {
        return scheduler;
    }

    /**
     * Allocates and registers zeroed memory, which may exceed 2 GiB. Its content lasts until this region, and each one
     * that is made from it or from a view of it, {@linkplain Region#isReleased() is released}.
     */
    public Region allocate(long size, Access... access) {
        requirePositive(size);
        whileOpen(() -> this);
        Memory memory = provider.allocate(size);
        return register(memory, Allocation.of(memory), access);
    }

    /** Registers a direct buffer from its position to its limit. A read-only one can only be a source. */
    public Region register(ByteBuffer direct, Access... access) {
        if (!direct.isDirect()) {
            throw new IllegalArgumentException("a heap buffer cannot be registered, because the JVM moves it:"
                    + " use ByteBuffer.allocateDirect or Domain.allocate");
        }
        requirePositive(direct.remaining());
        Memory memory = Memory.of(direct);
        return register(memory, Allocation.retainAt(memory.address()), access);
    }

    /** Registers some bytes of a region of any domain again, under a key of their own. Each closes on its own. */
    public Region register(Region memory, long offset, long length, Access... access) {
        Memory whole = memory.range(offset, length);
        requirePositive(length);
        Memory part = whole.slice(offset, length);
        Allocation allocation = memory.allocation;
        if (allocation != null && !allocation.tryRetain()) {
            throw Checks.closed("region");
        }
        return register(part, allocation, access);
    }

    /**
     * Registers memory by its address, such as a native library's. <b>Nothing can check it:</b> the bytes must be
     * readable and writable, and stay so until the region {@linkplain Region#isReleased() is released}, no region made
     * from it is left, and no {@linkplain Region#view view} of it is used any more. Otherwise the JVM may crash.
     *
     * @throws FabricException with EOPNOTSUPP unless {@link DomainOptions#unsafeRegistration(boolean)} allows it
     */
    public Region registerUnsafe(long address, long size, Access... access) {
        if (!unsafeRegistration) {
            throw new FabricException(
                    ErrorCode.EOPNOTSUPP,
                    "a wrong address can crash the JVM, so this needs DomainOptions.unsafeRegistration(true)");
        }
        requirePositive(size);
        return register(Memory.unsafeAt(address, size), Allocation.retainAt(address), access);
    }

    /** The region takes over the caller's use of the allocation, which a failure ends. */
    Region register(Memory memory, @Nullable Allocation allocation, Access... access) {
        try {
            Set<Access> rights = Set.copyOf(List.of(access));
            if (memory.isReadOnly() && rights.contains(Access.REMOTE_WRITE)) {
                throw new IllegalArgumentException("a read-only buffer cannot be registered for REMOTE_WRITE");
            }
            return whileOpen(() -> new Region(this, memory, allocation, rights));
        } catch (RuntimeException e) {
            if (allocation != null) {
                allocation.release();
            }
            throw e;
        }
    }

    /** Opens a completion queue that can be awaited. */
    public CompletionQueue completionQueue() {
        return completionQueue(new QueueOptions());
    }

    /** Opens a completion queue. */
    public CompletionQueue completionQueue(QueueOptions options) {
        return whileOpen(() -> keep(queues, new CompletionQueue(this, options.size(), options.waitObject())));
    }

    /** Opens a counter at 0, to give to {@link EndpointOptions#counter}. */
    public Counter counter() {
        return whileOpen(() -> keep(counters, new Counter(this)));
    }

    /** Opens an endpoint that reports to one queue. */
    public Endpoint endpoint(CompletionQueue queue) {
        return endpoint(queue, new EndpointOptions());
    }

    /** Opens an endpoint. */
    public Endpoint endpoint(CompletionQueue queue, EndpointOptions options) {
        return whileOpen(() -> keep(endpoints, new Endpoint(this, queue, options)));
    }

    /** The most elements that one atomic operation takes, or 0 if this domain does not offer it on that type. */
    public int atomicLimit(AtomicOperation operation, AtomicType type) {
        return whileOpen(() -> capabilities.has(Feature.ATOMICS) ? provider.atomicLimit(operation, type) : 0);
    }

    /** The value of a statistic. It can be read after the close. */
    public long statistic(Statistic statistic) {
        return locked(() -> read(statistic));
    }

    /**
     * The operations that have not ended, with what each waits for: by endpoint, transmits before receives, oldest
     * first. It drives no transfer. After the close there are none.
     */
    public List<OutstandingOperation> outstanding() {
        return locked(() -> endpoints.stream()
                .flatMap(endpoint -> new Survey(endpoint).operations().stream())
                .toList());
    }

    /**
     * Explains a hang to a person: a line for each endpoint, each {@linkplain #outstanding() outstanding operation} and
     * each peer towards which posts find no room. If a thread is stuck inside the provider, it says that after 5
     * seconds.
     */
    public String describe() {
        boolean interrupted = Thread.interrupted(); // Whoever has just been interrupted in a hang has reason to ask.
        try {
            if (!lock.tryLock(LOCK_PATIENCE_SECONDS, TimeUnit.SECONDS)) {
                return target + " is busy: a thread has been inside a call for " + LOCK_PATIENCE_SECONDS
                        + " s or more, and a thread dump shows where. Its lock is " + lock;
            }
            try {
                return closed ? target + " is closed" : Survey.describe(this);
            } finally {
                lock.unlock();
            }
        } catch (InterruptedException e) {
            interrupted = true;
            return target + " is busy, and the wait for its lock was interrupted";
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** One line for each endpoint and each region that is open, oldest first: what a program leaks if it ends now. */
    public List<String> unclosed() {
        return locked(() -> Stream.concat(
                        endpoints.stream().map(endpoint -> "an endpoint" + endpoint.origin),
                        regions.toList().stream().filter(Region::isOpen).map(region -> "a " + region + region.origin))
                .toList());
    }

    /** An optional part of the provider, such as {@link DeviceControl}. */
    public <T> Optional<T> extension(Class<T> type) {
        return whileOpen(() -> Optional.ofNullable(provider.extension(type)));
    }

    /** Closes endpoints, regions, queues and counters, in that order, and then the device. It may be repeated. */
    @Override
    public void close() {
        locked(() -> {
            if (!closed) {
                closed = true;
                watchdog.close();
                List.copyOf(endpoints).forEach(Endpoint::close);
                regions.toList().forEach(Region::close);
                List.copyOf(queues).forEach(CompletionQueue::close);
                List.copyOf(counters).forEach(Counter::close);
                remains.close();
            }
        });
        notifier.finish();
    }

    @Override
    public String toString() {
        return target;
    }

    /** For a caller that holds the lock. */
    boolean isOpen() {
        return !closed;
    }

    /** Where the program called from, to append to an object's name; or nothing, if that is not recorded. */
    String origin() {
        return recordOrigins ? caller() : "";
    }

    private static String caller() {
        List<String> own = List.of(Domain.class.getName(), Region.class.getName(), Endpoint.class.getName());
        return StackWalker.getInstance()
                .walk(frames -> frames.dropWhile(frame -> own.contains(frame.getClassName()))
                        .findFirst())
                .map(frame -> ", made at " + frame)
                .orElse("");
    }

    /** A statistic, for a caller that holds the lock. */
    long read(Statistic statistic) {
        return switch (statistic) {
            case OUTSTANDING_OPERATIONS ->
                endpoints.stream().mapToLong(Survey::count).sum();
            case ENDPOINTS -> endpoints.size();
            case REGIONS -> regions.toList().size();
            case REGION_BYTES ->
                regions.toList().stream().mapToLong(Region::size).sum();
            default -> statistics[statistic.ordinal()];
        };
    }

    /** An address for a person, with its host if the provider can tell that. */
    String locate(Address address) {
        String host = provider.hostOf(address.raw());
        return host.isEmpty() ? address.toString() : address + " at " + host;
    }

    void count(Statistic statistic) {
        statistics[statistic.ordinal()]++;
    }

    void requireOwn(Domain owner, String what) {
        if (owner != this) {
            throw new IllegalArgumentException("the " + what + " belongs to another domain");
        }
    }

    /** Runs an action under the lock. Posting and polling lock by hand, because a lambda may allocate. */
    <T> T locked(Supplier<T> action) {
        lock.lock();
        try {
            return action.get();
        } finally {
            lock.unlock();
        }
    }

    void locked(Runnable action) {
        lock.lock();
        try {
            action.run();
        } finally {
            lock.unlock();
        }
    }

    private <T> T whileOpen(Supplier<T> action) {
        return locked(() -> {
            if (closed) {
                throw Checks.closed("domain");
            }
            return action.get();
        });
    }

    private static <T> T keep(Set<T> children, T child) {
        children.add(child);
        return child;
    }

    private static void requirePositive(long size) {
        if (size < 1) {
            throw new IllegalArgumentException("a region needs at least 1 byte, not " + size);
        }
    }
}
