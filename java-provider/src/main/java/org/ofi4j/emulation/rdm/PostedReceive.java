package org.ofi4j.emulation.rdm;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.device.Segments;
import org.ofi4j.internal.NodeList;

/** A receive that waits for its message, or a multi-receive buffer until its release. */
final class PostedReceive {
    final Segments bytes = new Segments();
    final NodeList.Node<PostedReceive> inQueue = new NodeList.Node<>(this);
    long token;
    /** Its place among all receives of its endpoint. */
    long serial;

    boolean tagged;
    long tag;
    long ignore;
    boolean multi;
    boolean keepsLonger;
    /** Of a multi-receive: the bytes given out, and the messages that have a place and have not ended. */
    long used;

    int messagesInProgress;

    @Nullable
    RdmPeer sender;

    @Nullable
    PostedReceive nextFree;

    PostedReceive(List<PostedReceive> all) {
        all.add(this);
    }

    boolean isExact() {
        return tagged && ignore == 0;
    }

    /** Whether it leaves a message of this length for another receive. */
    boolean leaves(long length) {
        return keepsLonger && length > bytes.length();
    }

    boolean takes(@Nullable RdmPeer from, long itsTag) {
        return (sender == null || sender == from) && (!tagged || ((tag ^ itsTag) & ~ignore) == 0);
    }
}
