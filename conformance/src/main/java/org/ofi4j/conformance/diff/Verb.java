package org.ofi4j.conformance.diff;

import java.util.List;

/** What a step does, with the names and options that it takes. */
@SuppressWarnings("ImmutableEnumChecker") // Its lists cannot change.
enum Verb {
    OPEN("ENDPOINT", "counters shared split stranger solicited no-retry delivery minimum"),
    REGION("NAME DOMAIN", "size rights"),
    SEND("NAME ENDPOINT PEER", "size tag data inject silent delivery more"),
    RECEIVE("NAME ENDPOINT", "size tag ignore from multi more"),
    PEEK("NAME ENDPOINT", "tag ignore from claim discard"),
    TAKE("NAME PEEK", "size"),
    DROP("NAME PEEK", ""),
    WRITE("NAME ENDPOINT PEER REGION", "size at data forge inject silent delivery high-pps more"),
    READ("NAME ENDPOINT PEER REGION", "size at forge silent more"),
    ATOMIC("NAME ENDPOINT PEER REGION", "at op type count forge fetch silent delivery more"),
    FLUSH("ENDPOINT", ""),
    CANCEL("RECEIVE", ""),
    CLOSE("NAME", ""),
    FORGET("ENDPOINT PEER", ""),
    HOLD("", ""),
    RELEASE("", ""),
    SETTLE("", ""),
    WAIT("ENDPOINT", ""),
    SIGNAL("ENDPOINT", "late"),
    COUNT("ENDPOINT", "add set wait");

    final String word = Keywords.of(this);

    /** What each of its names stands for, and the words of its options. */
    final List<String> places;

    final List<String> options;

    Verb(String places, String options) {
        this.places = places.isEmpty() ? List.of() : List.of(places.split(" "));
        this.options = options.isEmpty() ? List.of() : List.of(options.split(" "));
    }

    boolean isRemoteAccess() {
        return this == WRITE || this == READ || this == ATOMIC;
    }

    boolean isTransmit() {
        return this == SEND || isRemoteAccess();
    }
}
