package org.ofi4j.cli;

import java.util.Locale;

/** One result of {@code ofi4j doctor}. All but the good ones have a remedy. */
record Finding(Level level, String subject, String fact, String remedy) {
    enum Level {
        OK,
        /** Something is missing or slow, and what is here works without it. */
        NOTE,
        PROBLEM
    }

    static Finding ok(String subject, String fact) {
        return new Finding(Level.OK, subject, fact, "");
    }

    static Finding note(String subject, String fact, String remedy) {
        return new Finding(Level.NOTE, subject, fact, remedy);
    }

    static Finding problem(String subject, String fact, String remedy) {
        return new Finding(Level.PROBLEM, subject, fact, remedy);
    }

    @Override
    public String toString() {
        String label = level == Level.PROBLEM ? level.name() : level.name().toLowerCase(Locale.ROOT);
        String line = String.format("%-8s %s: %s", label, subject, fact);
        return remedy.isEmpty() ? line : line + String.format("%n%-8s remedy: %s", "", remedy);
    }
}
