package org.ofi4j;

import java.time.Duration;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.ofi4j.internal.Checks;

/** Choices for {@link Domain#open(String, DomainOptions)}, which copies them. Threads: one at a time. */
public final class DomainOptions {
    private final Set<Feature> required = EnumSet.noneOf(Feature.class);
    private boolean ordered = true;
    private boolean resourceManagement = true;
    private boolean unsafeAtomics;
    private boolean unsafeRegistration;
    private boolean recordOrigins;
    private Duration stallThreshold = Duration.ofSeconds(10);
    private Duration transmitTimeout = Duration.ofSeconds(60);
    private Duration keepAlive = Duration.ofSeconds(1);

    /** The defaults. */
    public DomainOptions() {}

    /** Whether to ask for send and atomic ordering where the target offers them. The default is true. */
    public DomainOptions ordered(boolean on) {
        ordered = on;
        return this;
    }

    /** See {@link #ordered(boolean)}. */
    public boolean ordered() {
        return ordered;
    }

    /** Whether the provider retries a send that found the receiver not ready. The default is true. */
    public DomainOptions resourceManagement(boolean on) {
        resourceManagement = on;
        return this;
    }

    /** See {@link #resourceManagement(boolean)}. */
    public boolean resourceManagement() {
        return resourceManagement;
    }

    /**
     * Whether to offer atomics. They are unsafe because with libfabric's EFA provider, an atomic that names a closed
     * region crashes the target's process, so a target of the bridge also needs {@code guards=partial}. The default is
     * false.
     */
    public DomainOptions unsafeAtomics(boolean on) {
        unsafeAtomics = on;
        return this;
    }

    /** See {@link #unsafeAtomics(boolean)}. */
    public boolean unsafeAtomics() {
        return unsafeAtomics;
    }

    /** Whether {@link Domain#unclosed()} tells where each object was made, which costs time. The default is false. */
    public DomainOptions recordOrigins(boolean on) {
        recordOrigins = on;
        return this;
    }

    /** See {@link #recordOrigins(boolean)}. */
    public boolean recordOrigins() {
        return recordOrigins;
    }

    /**
     * How long a send, write, read or atomic may stand still before it fails with {@link ErrorCode#ETIMEDOUT}. The
     * default is 60 seconds, and a negative one never ends. A post that finds no room towards one peer for as long is
     * accepted, and fails in the same way.
     *
     * <p>The time starts again when an earlier transmit to the same peer ends, or when the target shows that bytes are
     * moving. Since not every target shows that, a second is added for each whole MiB that is outstanding to the peer.
     *
     * <p>Time counts while the program polls or awaits the transmit's queue or counter. A send may wait for its
     * receive, so choose more than the slowest receiver needs. A transmit that has timed out may still take effect: its
     * bytes belong to it until its region is released or its endpoint is closed.
     */
    public DomainOptions transmitTimeout(Duration timeout) {
        transmitTimeout = Checks.notZero("the transmit timeout", timeout);
        return this;
    }

    /** See {@link #transmitTimeout(Duration)}. */
    public Duration transmitTimeout() {
        return transmitTimeout;
    }

    /**
     * How often an endpoint probes a peer that it waits for, while nothing else shows that the peer lives: see {@link
     * Peer#whenFailed()}. The default is 1 second, and a negative interval sends no probes. It needs {@link
     * Feature#KEEP_ALIVE}, and is ignored without that.
     */
    public DomainOptions keepAlive(Duration interval) {
        keepAlive = Checks.notZero("the keep-alive interval", interval);
        return this;
    }

    /** See {@link #keepAlive(Duration)}. */
    public Duration keepAlive() {
        return keepAlive;
    }

    /**
     * How long a transmit may stay outstanding, or posts towards one peer may find no room, before a warning goes to
     * the logger {@code org.ofi4j}. It says what they wait for, once for each stall, and ends nothing. The default is
     * 10 seconds, and a negative one turns the warnings off.
     */
    public DomainOptions stallThreshold(Duration threshold) {
        stallThreshold = Checks.notZero("the stall threshold", threshold);
        return this;
    }

    /** See {@link #stallThreshold(Duration)}. */
    public Duration stallThreshold() {
        return stallThreshold;
    }

    /**
     * Whether {@link Domain#registerUnsafe} is allowed, where a wrong address can crash the JVM. It is off by default.
     */
    public DomainOptions unsafeRegistration(boolean on) {
        unsafeRegistration = on;
        return this;
    }

    /** See {@link #unsafeRegistration(boolean)}. */
    public boolean unsafeRegistration() {
        return unsafeRegistration;
    }

    /** Makes opening fail with {@link ErrorCode#ENODATA} if the target lacks one of these. */
    public DomainOptions require(Feature... features) {
        required.addAll(List.of(features));
        return this;
    }

    /** See {@link #require}. */
    public Set<Feature> required() {
        return Collections.unmodifiableSet(required);
    }

    DomainOptions copy() {
        return new DomainOptions()
                .ordered(ordered)
                .resourceManagement(resourceManagement)
                .unsafeAtomics(unsafeAtomics)
                .recordOrigins(recordOrigins)
                .transmitTimeout(transmitTimeout)
                .keepAlive(keepAlive)
                .stallThreshold(stallThreshold)
                .unsafeRegistration(unsafeRegistration)
                .require(required.toArray(new Feature[0]));
    }
}
