package org.ofi4j.harness;

import java.net.InetSocketAddress;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the address of another process, as a user writes it. */
public final class HostPort {
    public static final int MAX_PORT = 65_535;

    private HostPort() {}

    /** Takes HOST:PORT. For a wrong text or an unknown host, it throws {@link IllegalArgumentException}. */
    public static InetSocketAddress parse(String text) {
        Matcher parts = Pattern.compile("(.+):(\\d{1,5})").matcher(text);
        if (!parts.matches() || Integer.parseInt(parts.group(2)) > MAX_PORT) {
            throw new IllegalArgumentException("'" + text + "' is not HOST:PORT, with a port up to " + MAX_PORT);
        }
        InetSocketAddress address = new InetSocketAddress(parts.group(1), Integer.parseInt(parts.group(2)));
        if (address.isUnresolved()) {
            throw new IllegalArgumentException("the host " + parts.group(1) + " is unknown");
        }
        return address;
    }
}
