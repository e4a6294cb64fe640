package org.ofi4j.bench;

import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads and checks the command line's values. */
final class Arguments {
    static final long LARGEST_SIZE = 1L << 30;
    static final int LARGEST_PORT = 65535;

    private static final Pattern SIZE = Pattern.compile("(\\d{1,10})([KMG]?)");
    private static final Pattern ADDRESS = Pattern.compile("([^:]+):(\\d{1,5})");

    private Arguments() {}

    /** Refuses a wrong call. */
    static void require(boolean condition, String complaint) {
        if (!condition) {
            throw new IllegalArgumentException(complaint);
        }
    }

    static void requireRange(String option, long value, long least, long most) {
        require(value >= least && value <= most, option + " must be from " + least + " to " + most + ", not " + value);
    }

    /** Refuses a file that could not be written, before the time to measure is spent. */
    static void requireFile(String option, @Nullable Path file) {
        if (file != null) {
            Path folder = file.toAbsolutePath().getParent();
            require(
                    folder != null && Files.isDirectory(folder) && !Files.isDirectory(file),
                    option + " needs a file in an existing folder, not " + file);
        }
    }

    /** Bytes, or with K, M or G that many KiB, MiB or GiB. */
    static final class Size implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            Matcher parts = SIZE.matcher(text.toUpperCase(Locale.ROOT));
            if (parts.matches()) {
                int shift = parts.group(2).isEmpty() ? 0 : 10 * (1 + "KMG".indexOf(parts.group(2)));
                long number = Long.parseLong(parts.group(1));
                if (number <= LARGEST_SIZE >> shift) {
                    return number << shift;
                }
            }
            throw new TypeConversionException("'" + text + "' is not a size from 0 to 1G, such as 64, 8K or 1M");
        }
    }

    /** HOST:PORT. */
    static final class Connect implements ITypeConverter<InetSocketAddress> {
        @Override
        public InetSocketAddress convert(String text) {
            Matcher parts = ADDRESS.matcher(text);
            if (!parts.matches() || Integer.parseInt(parts.group(2)) > LARGEST_PORT) {
                throw new TypeConversionException("'" + text + "' is not HOST:PORT");
            }
            InetSocketAddress address = new InetSocketAddress(parts.group(1), Integer.parseInt(parts.group(2)));
            if (address.isUnresolved()) {
                throw new TypeConversionException("the host " + parts.group(1) + " is unknown");
            }
            return address;
        }
    }
}
