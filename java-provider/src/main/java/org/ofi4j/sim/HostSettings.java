package org.ofi4j.sim;

import java.util.List;
import java.util.stream.Stream;
import org.ofi4j.emulation.EmulatedHost;
import org.ofi4j.spi.Target;

/** What a target says of its host: the adapters, their rates, and which of them to use. */
final class HostSettings {
    /** Targets that differ only in these keys share a simulation. */
    static final List<String> KEYS =
            Stream.concat(EmulatedHost.KEYS.stream(), Stream.of("rate")).toList();

    final EmulatedHost layout;
    /** The last one holds for all further adapters. */
    private final List<Double> rates;

    HostSettings(Target target) {
        layout = new EmulatedHost(target);
        String text = target.value("rate", "");
        if (text.isEmpty()) {
            rates = List.of(layout.isDescribed() ? SimAdapter.DEFAULT_GIGABITS : 0);
            return;
        }
        List<String> numbers = List.of(text.split(":", -1));
        if (numbers.size() > layout.adapters().size()
                || !numbers.stream().allMatch(number -> number.matches("\\d{1,5}(\\.\\d{1,3})?"))) {
            throw new IllegalArgumentException("wrong target '" + target + "': rate must be Gbit/s, at most one for"
                    + " each adapter, such as 100 or 50:100, not '" + text + "'");
        }
        rates = numbers.stream()
                .map(number -> SimAdapter.checkedRate(Double.parseDouble(number)))
                .toList();
    }

    /** An adapter's rate in Gbit/s, or 0 if it has none. */
    double gigabits(int index) {
        return rates.get(Math.min(index, rates.size() - 1));
    }
}
