package org.ofi4j.spi;

import java.util.Map;
import org.ofi4j.ErrorCode;

/** EFA's provider errors, with the numbers of libfabric's {@code efa_errno.h}, and what each means to a user. */
public final class EfaStatus {
    /** No error. */
    public static final int OK = 0;
    /** The work was flushed from its queue. */
    public static final int FLUSHED = 1;
    /** This generation of device lacks the operation. */
    public static final int UNSUPPORTED_OPERATION = 3;
    /** A local region is closed, or does not hold the range. */
    public static final int BAD_LOCAL_KEY = 5;
    /** The message is too long for the receive. */
    public static final int LOCAL_BAD_LENGTH = 6;
    /** The remote region is closed, or lacks the right or the range. */
    public static final int BAD_REMOTE_ADDRESS = 7;
    /** The peer could not take the message. */
    public static final int REMOTE_ABORT = 8;
    /** The peer's endpoint is gone. */
    public static final int BAD_DESTINATION = 9;
    /** The peer had no receive. */
    public static final int RECEIVER_NOT_READY = 10;
    /** The sender's view of {@link #LOCAL_BAD_LENGTH}. */
    public static final int REMOTE_BAD_LENGTH = 11;
    /** The peer answered nonsense. */
    public static final int BAD_STATUS = 12;
    /** The peer stopped answering. */
    public static final int UNRESPONSIVE = 13;
    /** The target does not know the initiator's address. */
    public static final int UNKNOWN_PEER = 14;
    /** The peer never answered. */
    public static final int UNREACHABLE = 15;
    /** The two sides differ in a feature that the operation needs. */
    public static final int FEATURE_MISMATCH = 18;
    /** {@link #UNRESPONSIVE} on {@code efa}, after a handshake. */
    public static final int ESTABLISHED_UNRESPONSIVE = 4124;
    /** {@link #UNRESPONSIVE} on {@code efa}, before a handshake. */
    public static final int UNESTABLISHED_UNRESPONSIVE = 4126;
    /** The transfer was aborted, because its region closed at one side. */
    public static final int PEER_ABORTED = 4127;

    private static final Meaning SILENT = new Meaning(
            ErrorCode.ECONNABORTED, "the peer stopped answering; its process or host is gone, or the network is cut");
    private static final Map<Integer, Meaning> MEANINGS = Map.ofEntries(
            meaning(FLUSHED, ErrorCode.ECANCELED, "the work was flushed from its queue"),
            meaning(UNSUPPORTED_OPERATION, ErrorCode.EINVAL, "this generation of device lacks the operation"),
            meaning(BAD_LOCAL_KEY, ErrorCode.EINVAL, "its local region was closed"),
            meaning(LOCAL_BAD_LENGTH, ErrorCode.EMSGSIZE, "the message is longer than the receive; post longer ones"),
            meaning(BAD_REMOTE_ADDRESS, ErrorCode.EINVAL, "the remote region is closed, or lacks the right or range"),
            meaning(REMOTE_ABORT, ErrorCode.ECONNABORTED, "the peer could not take the message"),
            meaning(BAD_DESTINATION, ErrorCode.ENOTCONN, "the peer's endpoint is closed; get its new address"),
            meaning(RECEIVER_NOT_READY, ErrorCode.ENORX, "the peer had no receive; post earlier, or retry more often"),
            meaning(REMOTE_BAD_LENGTH, ErrorCode.EMSGSIZE, "the message is longer than the peer's receive"),
            meaning(BAD_STATUS, ErrorCode.EREMOTEIO, "the peer's device broke the protocol"),
            Map.entry(UNRESPONSIVE, SILENT),
            meaning(UNKNOWN_PEER, ErrorCode.ENOTCONN, "the target must call peer() with this endpoint's address first"),
            meaning(
                    UNREACHABLE,
                    ErrorCode.EHOSTUNREACH,
                    "the peer never answered; check its address, that it runs, and on EC2 the security group"),
            meaning(
                    FEATURE_MISMATCH,
                    ErrorCode.EINVAL,
                    "the peer lacks the operation, or chose otherwise about unsolicited write receives. Towards the"
                            + " bridge, an atomic or an emulated write or read needs guards=partial"),
            Map.entry(ESTABLISHED_UNRESPONSIVE, SILENT),
            Map.entry(UNESTABLISHED_UNRESPONSIVE, SILENT),
            meaning(PEER_ABORTED, ErrorCode.ECANCELED, "the transfer was aborted, because its region was closed"));
    private static final Meaning UNKNOWN = new Meaning(ErrorCode.EOTHER, "");

    private record Meaning(ErrorCode code, String text) {}

    private EfaStatus() {}

    private static Map.Entry<Integer, Meaning> meaning(int status, ErrorCode code, String text) {
        return Map.entry(status, new Meaning(code, text));
    }

    /** The error that libfabric reports a status as. */
    public static ErrorCode errorCode(int status) {
        return status == OK
                ? ErrorCode.SUCCESS
                : MEANINGS.getOrDefault(status, UNKNOWN).code();
    }

    /** Whether a message that ends so may never have reached a peer that is still there. */
    public static boolean isLoss(int status) {
        return switch (status) {
            case RECEIVER_NOT_READY, BAD_STATUS, UNRESPONSIVE, UNREACHABLE -> true;
            default -> status == ESTABLISHED_UNRESPONSIVE || status == UNESTABLISHED_UNRESPONSIVE;
        };
    }

    /** A status's likely cause and remedy, or the empty string if it is not known. */
    public static String describe(int status) {
        return MEANINGS.getOrDefault(status, UNKNOWN).text();
    }
}
