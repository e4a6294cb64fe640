package org.ofi4j.stress;

/** Chooses between a test's quick form, which CI runs, and its long one, which {@code -Dofi4j.long=true} asks for. */
public final class Form {
    private Form() {}

    public static boolean isLong() {
        return Boolean.getBoolean("ofi4j.long");
    }

    public static <T> T pick(T quick, T full) {
        return isLong() ? full : quick;
    }
}
