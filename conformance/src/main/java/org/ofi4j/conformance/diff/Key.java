package org.ofi4j.conformance.diff;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.ofi4j.AtomicOperation;
import org.ofi4j.AtomicType;

/** An option of a step. Each value is kept in one spelling, so that equal steps have equal text. */
enum Key {
    SIZE(Type.SIZES),
    AT(Type.SIZE),
    OP(Type.CHOICE),
    TYPE(Type.CHOICE),
    COUNT(Type.NUMBER),
    TAG(Type.NUMBER),
    IGNORE(Type.NUMBER),
    DATA(Type.NUMBER),
    FROM(Type.ENDPOINT),
    RIGHTS(Type.CHOICE),
    FORGE(Type.CHOICE),
    MINIMUM(Type.SIZE),
    ADD(Type.NUMBER),
    SET(Type.NUMBER),
    FETCH(Type.FLAG),
    INJECT(Type.FLAG),
    SILENT(Type.FLAG),
    DELIVERY(Type.FLAG),
    HIGH_PPS(Type.FLAG),
    MORE(Type.FLAG),
    MULTI(Type.FLAG),
    CLAIM(Type.FLAG),
    DISCARD(Type.FLAG),
    COUNTERS(Type.FLAG),
    SHARED(Type.FLAG),
    SPLIT(Type.FLAG),
    STRANGER(Type.FLAG),
    SOLICITED(Type.FLAG),
    NO_RETRY(Type.FLAG),
    WAIT(Type.FLAG),
    LATE(Type.FLAG);

    static final int KIB = 1024;
    static final int MIB = KIB * KIB;
    static final int MAX_SIZE_BYTES = 4 * MIB;
    static final int MAX_ELEMENTS = 256;

    private static final int MAX_SEGMENTS = 4;
    private static final Pattern SIZE_TEXT = Pattern.compile("([0-9]{1,9})(b|k|kib|m|mib)?");
    private static final Pattern NUMBER_TEXT = Pattern.compile("[0-9]{1,19}|0x[0-9a-f]{1,16}");
    private static final Pattern ENDPOINT_TEXT = Pattern.compile("[ab][1-4]");

    private enum Type {
        FLAG,
        NUMBER,
        SIZE,
        SIZES,
        ENDPOINT,
        CHOICE
    }

    final String word = Keywords.of(this);

    private final Type type;

    Key(Type type) {
        this.type = type;
    }

    boolean isFlag() {
        return type == Type.FLAG;
    }

    /** Checks a value in lower case, and gives its one spelling. */
    String canonical(String value) {
        return switch (type) {
            case FLAG -> "";
            case NUMBER -> number(value);
            case SIZE -> spell(bytes(value));
            case SIZES -> sizes(value);
            case ENDPOINT -> endpoint(value);
            case CHOICE -> choice(value.replace('_', '-'));
        };
    }

    private String number(String value) {
        // The highest bit of a tag is kept for the messages by which a run learns that others have arrived.
        long max = this == TAG || this == IGNORE ? Long.MAX_VALUE : this == COUNT ? MAX_ELEMENTS : 0xffff_ffffL;
        long min = this == COUNT ? 1 : 0;
        long number = -1;
        if (NUMBER_TEXT.matcher(value).matches()) {
            boolean hex = value.startsWith("0x");
            number = Long.parseUnsignedLong(value.substring(hex ? 2 : 0), hex ? 16 : 10);
        }
        if (number < min || number > max) {
            throw new BadScenario(
                    word + " must be a whole number from " + min + " to " + max + ", not '" + value + "'");
        }
        return number < 1 << 16 ? Long.toString(number) : "0x" + Long.toHexString(number);
    }

    private static String sizes(String value) {
        String[] parts = value.split("\\+", -1);
        BadScenario.unless(parts.length <= MAX_SEGMENTS, "a size has at most 4 segments");
        return Stream.of(parts).map(part -> spell(bytes(part))).collect(Collectors.joining("+"));
    }

    private String choice(String value) {
        List<String> choices =
                switch (this) {
                    case OP -> Keywords.all(AtomicOperation.values());
                    case TYPE -> Keywords.all(AtomicType.values());
                    case RIGHTS -> List.of("none", "read", "write");
                    default -> List.of("key", "rights");
                };
        if (!choices.contains(value)) {
            throw new BadScenario(word + " must be one of " + String.join(", ", choices) + ", not '" + value + "'");
        }
        return value;
    }

    static String endpoint(String name) {
        BadScenario.unless(
                ENDPOINT_TEXT.matcher(name).matches(), "an endpoint is a1 to a4, or b1 to b4, not '" + name + "'");
        return name;
    }

    static int bytes(String text) {
        Matcher size = SIZE_TEXT.matcher(text);
        if (!size.matches()) {
            throw new BadScenario("'" + text + "' is not a size: write whole bytes, or as in 4k, 4KiB or 1MiB");
        }
        char unit = size.group(2) == null ? 'b' : size.group(2).charAt(0);
        long bytes = Long.parseLong(size.group(1)) * (unit == 'k' ? KIB : unit == 'm' ? MIB : 1);
        if (bytes > MAX_SIZE_BYTES) {
            throw new BadScenario("a size is at most 4MiB, not " + text);
        }
        return (int) bytes;
    }

    static String spell(long bytes) {
        if (bytes == 0 || bytes % KIB != 0) {
            return Long.toString(bytes);
        }
        return bytes % MIB == 0 ? bytes / MIB + "m" : bytes / KIB + "k";
    }
}
