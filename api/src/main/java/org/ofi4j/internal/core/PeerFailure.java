package org.ofi4j.internal.core;

import org.ofi4j.Capabilities;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.Entry;

/** The error of a transmit or a probe which showed that its peer is gone or silent. */
public record PeerFailure(ErrorCode error, int providerError) {
    /** Whether an error shows that. A peer that refuses a key or a message is there. */
    public static boolean isShownBy(ErrorCode error, int providerError, Capabilities capabilities) {
        if (!capabilities.has(Feature.EFA)) {
            // ENOTCONN and ECONNRESET do not count, because tcp answers a bad key by ending the connection.
            return error == ErrorCode.ECONNREFUSED || error == ErrorCode.EHOSTUNREACH;
        }
        return switch (providerError) {
            case EfaStatus.BAD_DESTINATION,
                    EfaStatus.UNREACHABLE,
                    EfaStatus.UNRESPONSIVE,
                    EfaStatus.ESTABLISHED_UNRESPONSIVE,
                    EfaStatus.UNESTABLISHED_UNRESPONSIVE -> error == EfaStatus.errorCode(providerError);
            default -> false;
        };
    }

    /** Whether the endpoint no longer exists, so that nothing can reach it later. */
    boolean isFinal() {
        return error == ErrorCode.ENOTCONN;
    }

    /** Makes it an entry's error. */
    void applyTo(Entry entry) {
        entry.error = error;
        entry.providerError = providerError;
    }

    public FabricException toException(PeerHandle peer) {
        boolean efa = peer.endpoint.domain.capabilities.has(Feature.EFA);
        String cause = efa ? EfaStatus.describe(providerError) : error.description();
        return peer.endpoint.domain.exceptions.create(
                error, providerError, 0, peer, "the peer " + peer + " has failed: " + cause);
    }
}
