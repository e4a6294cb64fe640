package org.ofi4j.bridge;

import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.internal.Log;

/** Turns the shim's negative results into exceptions and warnings. Threads: the one that made the call. */
final class ShimResults {
    private ShimResults() {}

    /** Passes a handle or a count on, and turns an error into an exception with the shim's words for it. */
    static long check(long result, String action) {
        if (result < 0) {
            throw new FabricException(ErrorCode.of((int) -result), "cannot " + action + ": " + Shim.cause());
        }
        return result;
    }

    /** The exception for the error of a call that leaves no words. */
    static FabricException failure(int result, String action) {
        ErrorCode code = ErrorCode.of(-result);
        String words = code == ErrorCode.EOTHER ? "libfabric's error " + -result : code.description();
        return new FabricException(code, "cannot " + action + ": " + words);
    }

    /** For a close, which has no way to fail. */
    static void warnIfFailed(int result, String action) {
        if (result < 0) {
            Log.BRIDGE.warn(String.valueOf(failure(result, action).getMessage()));
        }
    }
}
