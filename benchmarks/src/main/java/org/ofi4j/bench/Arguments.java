package org.ofi4j.bench;

import java.net.InetSocketAddress;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads sizes and socket addresses from the command line. */
final class Arguments {
    static final long LARGEST_SIZE = 1L << 30;

    private static final Pattern SIZE = Pattern.compile("(\\d{1,10})([KMG]?)");
    private static final Pattern ADDRESS = Pattern.compile("(?:([^:]+):)?(\\d{1,5})");
    private static final Pattern BIND = Pattern.compile(",\\s*bind\\s*=\\s*([\\d.]+)");
    private static final int LARGEST_PORT = 65535;

    private Arguments() {}

    /** Gives an address without a host the one that the target binds to, which is loopback unless it says otherwise. */
    static InetSocketAddress orBindAddress(InetSocketAddress address, String target) {
        Matcher bind = BIND.matcher(target);
        return address.isUnresolved()
                ? new InetSocketAddress(bind.find() ? bind.group(1) : "127.0.0.1", address.getPort())
                : address;
    }

    private static InetSocketAddress address(String text, boolean needsHost) {
        Matcher parts = ADDRESS.matcher(text);
        if (!parts.matches() || Integer.parseInt(parts.group(2)) > LARGEST_PORT || (needsHost && parts.group(1) == null)) {
            throw new TypeConversionException("'" + text + "' is not " + (needsHost ? "HOST:PORT" : "[HOST:]PORT"));
        }
        int port = Integer.parseInt(parts.group(2));
        if (parts.group(1) == null) {
            return InetSocketAddress.createUnresolved("", port);
        }
        InetSocketAddress address = new InetSocketAddress(parts.group(1), port);
        if (address.isUnresolved()) {
            throw new TypeConversionException("the host " + parts.group(1) + " is unknown");
        }
        return address;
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

    /** Without a host the result is unresolved; see {@link #orBindAddress}. */
    static final class Listen implements ITypeConverter<InetSocketAddress> {
        @Override
        public InetSocketAddress convert(String text) {
            return address(text, false);
        }
    }

    static final class Connect implements ITypeConverter<InetSocketAddress> {
        @Override
        public InetSocketAddress convert(String text) {
            return address(text, true);
        }
    }
}
