package org.ofi4j;

import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What an open {@link Domain} can do. Threads: it is immutable. */
public final class Capabilities {
    private final String fabric;
    private final String version;
    private final String ioPath;
    private final EnumSet<Feature> features = EnumSet.noneOf(Feature.class);
    private final EnumSet<Guard> guards = EnumSet.noneOf(Guard.class);
    private final long[] limits = new long[Limit.values().length];
    private final List<String> quirks;
    private final boolean tested;

    /** For providers. A limit that is not given is 0. */
    public Capabilities(
            String fabric,
            String version,
            String ioPath,
            Set<Feature> features,
            Map<Limit, Long> limits,
            Set<Guard> guards) {
        this(fabric, version, ioPath, features, limits, guards, List.of(), true);
    }

    /** For providers that stand on a library whose releases differ: see {@link #quirks()} and {@link #isTested()}. */
    public Capabilities(
            String fabric,
            String version,
            String ioPath,
            Set<Feature> features,
            Map<Limit, Long> limits,
            Set<Guard> guards,
            List<String> quirks,
            boolean tested) {
        this.quirks = List.copyOf(quirks);
        this.tested = tested;
        this.fabric = requireNonNull(fabric, "fabric");
        this.version = requireNonNull(version, "version");
        this.ioPath = requireNonNull(ioPath, "ioPath");
        this.features.addAll(features);
        this.guards.addAll(guards);
        limits.forEach((limit, value) -> this.limits[limit.ordinal()] = value);
    }

    /** The fabric, such as {@code efa}. Endpoints can talk to each other if their fabrics are the same. */
    public String fabric() {
        return fabric;
    }

    /** The implementation and its version, such as {@code libfabric 2.6.0}. */
    public String version() {
        return version;
    }

    /** Whether ofi4j's own tests run on this {@link #version()}. One that is untested keeps every guard. */
    public boolean isTested() {
        return tested;
    }

    /** The names of the ways in which this version falls short. The manual's page on releases explains each. */
    public List<String> quirks() {
        return quirks;
    }

    /** How bytes travel, in words for a person. */
    public String ioPath() {
        return ioPath;
    }

    /** Whether it offers a feature. */
    public boolean has(Feature feature) {
        return features.contains(feature);
    }

    /** Whether a guard is in force. */
    public boolean has(Guard guard) {
        return guards.contains(guard);
    }

    /** All that it offers. */
    public Set<Feature> features() {
        return Collections.unmodifiableSet(features);
    }

    /** All guards in force. */
    public Set<Guard> guards() {
        return Collections.unmodifiableSet(guards);
    }

    /** The value of a limit. */
    public long limit(Limit limit) {
        return limits[limit.ordinal()];
    }

    /** Whether closing a region aborts the sends, writes and reads that its owner posted on it. */
    public boolean closeAbortsTransmits() {
        return !has(Guard.DEFER_LOCAL_CLOSE);
    }

    /** Whether closing a region aborts the writes and reads that peers have begun on it. */
    public boolean closeAbortsRemoteAccess() {
        return !has(Guard.HOLD_EXPORTED_MEMORY) && !has(Guard.DEFER_KEY_CLOSE);
    }

    @Override
    public String toString() {
        return fabric + " by " + version + " over " + ioPath;
    }
}
