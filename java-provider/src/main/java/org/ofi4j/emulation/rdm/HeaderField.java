package org.ofi4j.emulation.rdm;

/** A field of a packet's header. */
enum HeaderField {
    /** The number by which a receiver puts one sender's messages and atomics in order. */
    MESSAGE_ID(4),
    TAG(8),
    /** The bytes of the whole operation, of this packet's data, or that the sender may now send. */
    LENGTH(8),
    /** Where this packet's data belongs in the operation. */
    OFFSET(8),
    /** The operation's id at the side that has the data. */
    SEND_ID(4),
    /** The operation's id at the side that gets the data. */
    RECEIVE_ID(4),
    /** The packets that a sender would like to be allowed. */
    CREDITS(4),
    /** The bytes that a reader allows at first. */
    WINDOW(4),
    /** How many ranges of the target's memory follow the fixed fields. */
    TARGETS(4),
    /** How many ranges of the sender's memory, for the receiver to read, follow the header. */
    SOURCES(4),
    ATOMIC_TYPE(4),
    ATOMIC_OPERATION(4),
    /** The sender's Q key. */
    CONNECTION(4),
    /** A handshake's count of feature words, plus 3. */
    WORDS(4),
    FEATURES(8),
    /** What a peer error is about: an id of the kind in {@link #REFERENCE_KIND}. */
    REFERENCE(4),
    REFERENCE_KIND(4),
    ERROR(4),
    PADDING(4);

    final int bytes;

    HeaderField(int bytes) {
        this.bytes = bytes;
    }
}
