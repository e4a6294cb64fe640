package org.ofi4j.bridge;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A release of libfabric.
 *
 * @param name what it calls itself, such as 2.3.1, 2.1.0amzn3.0 or 2.7.0a1
 */
record Release(String name, int major, int minor) {
    /** The releases on which the whole suite runs. */
    static final List<String> TESTED = List.of("2.1.0", "2.3.1", "2.4.0", "2.5.1", "2.6.0");

    private static final Pattern NUMBERS = Pattern.compile("(\\d{1,4})\\.(\\d{1,4})");

    /** The later of what its name and its API's version say: the development head raises the name first. */
    static Release of(String name, int apiMajor, int apiMinor) {
        Matcher numbers = NUMBERS.matcher(name);
        if (numbers.lookingAt()) {
            Release named = new Release(name, Integer.parseInt(numbers.group(1)), Integer.parseInt(numbers.group(2)));
            if (named.isAtLeast(apiMajor, apiMinor)) {
                return named;
            }
        }
        return new Release(apiMajor + "." + apiMinor, apiMajor, apiMinor);
    }

    boolean isAtLeast(int otherMajor, int otherMinor) {
        return major != otherMajor ? major > otherMajor : minor >= otherMinor;
    }

    boolean isTested() {
        return TESTED.contains(name);
    }

    @Override
    public String toString() {
        return "libfabric " + name;
    }
}
