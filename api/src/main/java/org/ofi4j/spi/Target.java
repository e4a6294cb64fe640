package org.ofi4j.spi;

import static java.util.Objects.requireNonNull;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A parsed {@code provider:fabric[,key=value…]}. Its methods throw IllegalArgumentException for a wrong one. */
public final class Target {
    private static final int MAX_CHARS = 1024;
    private static final Pattern NAME = Pattern.compile("([a-z][a-z0-9-]*):([a-z][a-z0-9-]*)");
    private static final Pattern IPV4 = Pattern.compile("(\\d{1,3})\\.(\\d{1,3})\\.(\\d{1,3})\\.(\\d{1,3})");
    private static final Pattern TIME = Pattern.compile("([1-9]\\d{0,8})(ms|s)");
    private static final Pattern SIZE = Pattern.compile("(\\d{1,9})([KMG]?)");
    private static final Duration MAX_TIMEOUT = Duration.ofDays(1);

    private final String text;
    private final String provider;
    private final String fabric;
    private final Map<String, String> values = new LinkedHashMap<>();

    private Target(String text) {
        this.text = text;
        String[] parts = text.split(",", -1);
        Matcher name = NAME.matcher(parts[0].strip());
        if (!name.matches()) {
            throw wrong("it must begin with provider:fabric in lower case, such as java:efa");
        }
        provider = name.group(1);
        fabric = name.group(2);
        for (int i = 1; i < parts.length; i++) {
            String[] pair = parts[i].split("=", 2);
            if (pair.length != 2 || pair[0].isBlank() || pair[1].isBlank()) {
                throw wrong("'" + parts[i] + "' is not key=value");
            }
            if (values.put(pair[0].strip(), pair[1].strip()) != null) {
                throw wrong(pair[0].strip() + " is given twice");
            }
        }
    }

    /** Parses a target of at most 1024 characters. */
    public static Target parse(String text) {
        if (requireNonNull(text, "target").length() > MAX_CHARS) {
            throw new IllegalArgumentException(
                    "a target has at most " + MAX_CHARS + " characters, not " + text.length());
        }
        return new Target(text);
    }

    /** The part before the colon. */
    public String provider() {
        return provider;
    }

    /** The part after the colon. */
    public String fabric() {
        return fabric;
    }

    /** {@code provider:fabric}. */
    public String name() {
        return provider + ":" + fabric;
    }

    /** Refuses any other key than these. */
    public void allowKeys(List<String> keys) {
        for (String key : values.keySet()) {
            if (!keys.contains(key)) {
                throw wrong("unknown key '" + key + "'; " + name() + " takes " + String.join(", ", keys));
            }
        }
    }

    /** The same target without these keys. */
    public Target without(List<String> keys) {
        StringBuilder rest = new StringBuilder(name());
        values.forEach((key, value) -> rest.append(keys.contains(key) ? "" : "," + key + "=" + value));
        return new Target(rest.toString());
    }

    /** The value of a key, or the fallback. */
    public String value(String key, String fallback) {
        return values.getOrDefault(key, fallback);
    }

    /** The value of a key, which must be one of the choices. The first is the default. */
    public String choice(String key, String... choices) {
        String value = value(key, choices[0]);
        if (!List.of(choices).contains(value)) {
            throw wrong(key + " must be one of " + String.join(", ", choices) + ", not '" + value + "'");
        }
        return value;
    }

    /** The value of a key as a whole number, or the fallback. */
    public long number(String key, long fallback) {
        String value = value(key, Long.toString(fallback));
        try {
            return Long.parseLong(value);
        } catch (NumberFormatException e) {
            throw wrong(key + " must be a whole number of 64 bits, not '" + value + "'");
        }
    }

    /** The value of a key as a number of bytes, which may end in K, M or G for powers of 1024; or the fallback. */
    public long size(String key, long fallback) {
        String value = values.get(key);
        if (value == null) {
            return fallback;
        }
        Matcher size = SIZE.matcher(value);
        if (!size.matches()) {
            throw wrong(key + " must be a size of up to 9 digits, such as 4096, 64K, 16M or 2G, not '" + value + "'");
        }
        int shift = size.group(2).isEmpty() ? 0 : 10 * ("KMG".indexOf(size.group(2)) + 1);
        return Long.parseLong(size.group(1)) << shift;
    }

    /** The value of {@code timeout}: how long an emulated device waits for a silent peer, by default 10 seconds. */
    public Duration timeout() {
        String value = value("timeout", "10s");
        Matcher time = TIME.matcher(value);
        if (time.matches()) {
            long number = Long.parseLong(time.group(1));
            Duration timeout = time.group(2).equals("s") ? Duration.ofSeconds(number) : Duration.ofMillis(number);
            if (timeout.compareTo(MAX_TIMEOUT) <= 0) {
                return timeout;
            }
        }
        throw wrong("timeout must be from 1ms to 86400s, such as 500ms or 30s, not '" + value + "'");
    }

    /** The value of {@code bind}: one IPv4 address of this host, by default 127.0.0.1. No name is looked up. */
    public InetAddress bind() {
        String value = value("bind", "127.0.0.1");
        Matcher numbers = IPV4.matcher(value);
        boolean valid = numbers.matches();
        byte[] bytes = new byte[4];
        for (int i = 0; valid && i < bytes.length; i++) {
            int number = Integer.parseInt(numbers.group(i + 1));
            valid = number <= 255;
            bytes[i] = (byte) number;
        }
        try {
            if (valid && bytes[0] != 0) {
                return InetAddress.getByAddress(bytes);
            }
        } catch (UnknownHostException e) {
            throw new AssertionError("four bytes are an address", e);
        }
        throw wrong("bind must be the IPv4 address by which peers reach this host, not '" + value + "'");
    }

    private IllegalArgumentException wrong(String cause) {
        return new IllegalArgumentException("wrong target '" + text + "': " + cause);
    }

    @Override
    public String toString() {
        return text;
    }
}
