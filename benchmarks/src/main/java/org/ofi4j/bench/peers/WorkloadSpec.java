package org.ofi4j.bench.peers;

import java.util.List;
import java.util.Locale;

/** The work that a peer's program is started for. */
public record WorkloadSpec(Kind kind, int window) {
    public enum Kind {
        PINGPONG,
        RATE,
        RATE_MORE,
        WRITE,
        READ
    }

    static WorkloadSpec parse(String kind, String window) {
        return new WorkloadSpec(Kind.valueOf(kind.toUpperCase(Locale.ROOT)), Integer.parseInt(window));
    }

    List<String> arguments() {
        return List.of(kind.name().toLowerCase(Locale.ROOT), Integer.toString(window));
    }

    boolean isRma() {
        return kind == Kind.WRITE || kind == Kind.READ;
    }
}
