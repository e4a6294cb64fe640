package org.ofi4j;

import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** Choices for {@link Domain#open(String, DomainOptions)}, which copies them. Threads: one at a time. */
public final class DomainOptions {
    private final Set<Feature> required = EnumSet.noneOf(Feature.class);
    private boolean ordered = true;
    private boolean resourceManagement = true;
    private boolean unsafeAtomics;
    private boolean recordOrigins;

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
     * region crashes the target's process. The default is false.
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
                .require(required.toArray(new Feature[0]));
    }
}
