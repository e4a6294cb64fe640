package org.ofi4j;

/** What an {@link OutstandingOperation} may wait for. Threads: it is immutable. */
public enum WaitCause {
    /** It was posted with {@link Operation#more()}, and nothing has ended the batch. */
    OPEN_BATCH("its open batch to end, by flush() or a post without more()"),
    /** It has ended or could go on, but this program does not poll or await its queue. */
    OWN_POLL("this program to poll its queue"),
    /** The peer has posted no receive that takes it. */
    PEER_RECEIVE("the peer to post a receive"),
    /** The peer's program does not poll or await its queue. */
    PEER_POLL("the peer to poll"),
    /** The peer's host does not answer, or its process has stopped or ended. */
    UNREACHABLE_HOST("an unreachable host or a dead peer"),
    /** Its bytes are under way. */
    TRANSFER("its bytes to cross the network"),
    /** It is a receive that no message has matched. */
    MESSAGE("a message");

    private final String description;

    WaitCause(String description) {
        this.description = description;
    }

    /** What is waited for, in a few words. */
    public String description() {
        return description;
    }
}
