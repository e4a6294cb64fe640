package org.ofi4j.streams.internal;

import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.SocketException;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;

/** Makes the exceptions that a socket would throw, since programs written for sockets look for those. */
public final class Failures {
    private Failures() {}

    /** For a failure to listen, to greet or to join. */
    public static IOException ofIntroduction(Throwable cause) {
        boolean binds = cause instanceof FabricException e && e.code() == ErrorCode.EADDRNOTAVAIL;
        IOException failure = binds ? new BindException(cause.getMessage()) : new ConnectException(cause.getMessage());
        return (IOException) failure.initCause(cause);
    }

    static IOException broken(String what, Exception cause) {
        return (IOException) new SocketException(what + ": " + cause.getMessage()).initCause(cause);
    }

    /** One failure is thrown to many callers, and each gets its own stack. */
    static IOException again(IOException failure) {
        return (IOException) new SocketException(failure.getMessage()).initCause(failure.getCause());
    }
}
