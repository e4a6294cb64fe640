package org.ofi4j.emulation.rdm;

import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.spi.Request;

/** The empty tagged messages that stand in for what libfabric's protocol lacks: back pressure, and errors. */
final class NoticeTags {
    /** "ofi4j/pa" in ASCII. */
    static final long PAUSE = 0x6f6669346a2f7061L;
    /** "ofi4j/re" in ASCII. */
    static final long RESUME = 0x6f6669346a2f7265L;
    /** "ofi4j/gu" in ASCII: the sender has given up its earlier messages that are not whole. */
    static final long GIVEN_UP = 0x6f6669346a2f6775L;

    private NoticeTags() {}

    static boolean isNotice(long tag, long length) {
        return length == 0 && (tag == PAUSE || tag == RESUME || tag == GIVEN_UP);
    }

    static boolean isNotice(PacketHeader header) {
        return header.type.family == PacketType.Family.TAGGED
                && isNotice(header.get(HeaderField.TAG), header.totalLength());
    }

    /** Refuses a program's send that its peer would take for one. */
    static void check(Request send) {
        if (isNotice(send.tag, send.length) && send.has(Request.TAGGED)) {
            throw new FabricException(
                    ErrorCode.EINVAL,
                    "an empty message with the tag 0x" + Long.toHexString(send.tag)
                            + " is reserved for ofi4j's own notices: choose another tag, or send at least one byte");
        }
    }
}
