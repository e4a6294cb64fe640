package org.ofi4j.internal.placement;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.ofi4j.Adapter;
import org.ofi4j.internal.Log;
import org.ofi4j.spi.Target;

/**
 * Which of several adapters a target asks for, by the keys {@code numa}, {@code near} and {@code rank}.
 *
 * @param near a PCI address, as sysfs writes it
 */
public record Placement(OptionalInt numa, Optional<String> near, OptionalInt rank) {
    public static final List<String> KEYS = List.of("numa", "near", "rank");

    /** lspci leaves out the domain, and nvidia-smi gives it eight digits in upper case. */
    private static final Pattern PCI_ADDRESS =
            Pattern.compile("(?:(\\p{XDigit}{4,8}):)?(\\p{XDigit}{2}:\\p{XDigit}{2}\\.[0-7])");

    private static final AtomicBoolean DEFAULT_TOLD = new AtomicBoolean();

    public static Placement of(Target target) {
        Placement placement = new Placement(count(target, "numa"), pciAddress(target), count(target, "rank"));
        if (placement.numa.isPresent() && placement.near.isPresent()) {
            throw wrong(target, "give numa or near, not both");
        }
        if (placement.isGiven() && !target.value("device", "").isEmpty()) {
            throw wrong(target, "device names the adapter, so numa, near and rank have nothing to choose");
        }
        return placement;
    }

    public boolean isGiven() {
        return numa.isPresent() || near.isPresent() || rank.isPresent();
    }

    /** The adapters that {@code numa} or {@code near} leaves, in the same order. There is one at least, if any. */
    public List<Adapter> narrow(List<Adapter> adapters, HostLayout layout) {
        if (numa.isPresent()) {
            return layout.nearNode(adapters, numa.getAsInt());
        }
        return near.map(address -> layout.nearPciDevice(adapters, address)).orElse(adapters);
    }

    /** One of those that {@link #narrow} left. A process is told once if it takes one of several by default. */
    public Adapter choose(List<Adapter> candidates, Log log) {
        Adapter chosen = candidates.get(rank.orElse(0) % candidates.size());
        if (!isGiven() && candidates.size() > 1 && !DEFAULT_TOLD.getAndSet(true)) {
            String advice = "To use the others, add rank=, numa=, near= or device= to the target";
            String taken = "taking the first of " + candidates.size() + " adapters, " + chosen;
            log.write(System.Logger.Level.INFO, taken + ", as every process does by default. " + advice, null);
        }
        return chosen;
    }

    private static OptionalInt count(Target target, String key) {
        String value = target.value(key, "");
        if (value.isEmpty()) {
            return OptionalInt.empty();
        }
        if (!value.matches("\\d{1,9}")) {
            throw wrong(target, key + " must be a whole number from 0, of up to 9 digits, not '" + value + "'");
        }
        return OptionalInt.of(Integer.parseInt(value));
    }

    private static Optional<String> pciAddress(Target target) {
        String value = target.value("near", "");
        if (value.isEmpty()) {
            return Optional.empty();
        }
        Matcher address = PCI_ADDRESS.matcher(value.toLowerCase(Locale.ROOT));
        if (!address.matches()) {
            throw wrong(target, "near must be a PCI address, such as 0000:53:00.0, not '" + value + "'");
        }
        long domain = address.group(1) == null ? 0 : Long.parseLong(address.group(1), 16);
        return Optional.of(String.format(Locale.ROOT, "%04x:%s", domain, address.group(2)));
    }

    private static IllegalArgumentException wrong(Target target, String cause) {
        return new IllegalArgumentException("wrong target '" + target + "': " + cause);
    }
}
