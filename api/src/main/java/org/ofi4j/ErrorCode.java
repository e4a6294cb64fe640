package org.ofi4j;

/** Why a call or an operation failed, under libfabric's names and numbers. */
public enum ErrorCode {
    SUCCESS(0, "no error"),
    EPERM(1, "not permitted"),
    ENOENT(2, "no such entry"),
    EIO(5, "input or output failed"),
    EAGAIN(11, "try again"),
    ENOMEM(12, "out of memory or of a device's resources"),
    EACCES(13, "access denied"),
    EBUSY(16, "still in use"),
    ENODEV(19, "no such device"),
    EINVAL(22, "invalid argument"),
    EMFILE(24, "too many open files"),
    ENOSPC(28, "no space left"),
    ENOSYS(38, "not offered"),
    ENOMSG(42, "no matching message"),
    ENODATA(61, "not available"),
    EMSGSIZE(90, "message too long"),
    ENOPROTOOPT(92, "no such option"),
    EOPNOTSUPP(95, "not supported"),
    EADDRINUSE(98, "address in use"),
    EADDRNOTAVAIL(99, "address not available"),
    ECONNABORTED(103, "connection aborted"),
    ECONNRESET(104, "connection reset"),
    ENOBUFS(105, "no buffer space"),
    ENOTCONN(107, "not connected"),
    ETIMEDOUT(110, "timed out"),
    ECONNREFUSED(111, "connection refused"),
    EHOSTUNREACH(113, "host unreachable"),
    EREMOTEIO(121, "the peer failed"),
    ECANCELED(125, "cancelled"),
    EKEYREJECTED(129, "key rejected"),
    EOTHER(256, "unspecified error"),
    EAVAIL(259, "an operation failed"),
    ENOCQ(263, "no completion queue"),
    ETRUNC(265, "message truncated"),
    ENOKEY(266, "no such key"),
    EOVERRUN(268, "queue overrun"),
    ENORX(269, "receiver not ready");

    private static final ErrorCode[] ALL = values();

    private final int number;
    private final String description;

    ErrorCode(int number, String description) {
        this.number = number;
        this.description = description;
    }

    /** The code with this positive number, or {@link #EOTHER} if there is none. */
    public static ErrorCode of(int number) {
        for (ErrorCode code : ALL) {
            if (code.number == number) {
                return code;
            }
        }
        return EOTHER;
    }

    /** libfabric's number for it. */
    public int number() {
        return number;
    }

    /** Its meaning in a few words. */
    public String description() {
        return description;
    }
}
