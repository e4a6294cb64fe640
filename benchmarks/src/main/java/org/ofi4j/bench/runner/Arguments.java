package org.ofi4j.bench.runner;

import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads and checks the command line's values. A wrong one gives an {@link IllegalArgumentException}. */
public final class Arguments {
    public static final long MAX_SIZE_BYTES = 1L << 30;

    private static final Pattern SIZE = Pattern.compile("(\\d{1,10})([KMG]?)");

    private Arguments() {}

    public static void require(boolean condition, String complaint) {
        if (!condition) {
            throw new IllegalArgumentException(complaint);
        }
    }

    public static void requireRange(String option, long value, long min, long max) {
        require(value >= min && value <= max, option + " must be from " + min + " to " + max + ", not " + value);
    }

    /** Returns the value's place among the choices. */
    public static int requireOneOf(String option, String value, List<String> choices) {
        String complaint = option + " must be one of " + String.join(", ", choices) + ", not '" + value + "'";
        require(choices.contains(value), complaint);
        return choices.indexOf(value);
    }

    /** Returns the constant whose name, in lower case, is the value. */
    public static <E extends Enum<E>> E choice(String option, String value, E[] constants) {
        Stream<String> names = Stream.of(constants).map(each -> each.name().toLowerCase(Locale.ROOT));
        return constants[requireOneOf(option, value, names.toList())];
    }

    /** Bytes, or with K, M or G that many KiB, MiB or GiB. */
    public static final class Size implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            Matcher parts = SIZE.matcher(text.toUpperCase(Locale.ROOT));
            if (parts.matches()) {
                int shift = parts.group(2).isEmpty() ? 0 : 10 * (1 + "KMG".indexOf(parts.group(2)));
                long number = Long.parseLong(parts.group(1));
                if (number <= MAX_SIZE_BYTES >> shift) {
                    return number << shift;
                }
            }
            throw new TypeConversionException("'" + text + "' is not a size from 0 to 1G, such as 64, 8K or 1M");
        }
    }
}
