package org.ofi4j.internal.diagnostics;

import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.ofi4j.OperationKind;
import org.ofi4j.WaitCause;
import org.ofi4j.internal.core.EndpointCore;
import org.ofi4j.internal.core.PeerHandle;

/** An operation that had not ended at one moment, with what it waited for. */
public record OperationSnapshot(
        EndpointCore endpoint,
        OperationKind kind,
        long context,
        long lengthBytes,
        @Nullable PeerHandle peer,
        Duration age,
        boolean abandoned,
        Set<WaitCause> causes,
        String text) {}
