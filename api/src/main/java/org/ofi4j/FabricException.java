package org.ofi4j;

import org.jspecify.annotations.Nullable;

/** A provider refused a call, or an operation failed. The message names the cause and, where one is known, a remedy. */
public class FabricException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final ErrorCode code;
    private final int providerError;
    private final long context;
    private final transient @Nullable Peer peer;

    /** A refusal. */
    public FabricException(ErrorCode code, String message) {
        this(code, message, null);
    }

    /** A refusal that another failure caused. */
    public FabricException(ErrorCode code, String message, @Nullable Throwable cause) {
        super(message + " (" + code + ")", cause);
        this.code = code;
        providerError = 0;
        context = 0;
        peer = null;
    }

    FabricException(ErrorCode code, int providerError, long context, @Nullable Peer peer, String message) {
        super(message + " (" + code + "/" + providerError + ")");
        this.code = code;
        this.providerError = providerError;
        this.context = context;
        this.peer = peer;
    }

    /** What went wrong. */
    public ErrorCode code() {
        return code;
    }

    /** The provider's own number for it, or 0. */
    public int providerError() {
        return providerError;
    }

    /** The context of the failed operation, or 0. */
    public long context() {
        return context;
    }

    /** The peer of the failed operation, if it is known. */
    public @Nullable Peer peer() {
        return peer;
    }
}
