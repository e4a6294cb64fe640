package org.ofi4j.conformance.runner;

import java.lang.reflect.Method;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One test method of a rule. Its name begins with the rule's id, as {@code srx3_} does for SRX-3. */
record RuleTest(String group, int number, String method, String selector) {
    private static final Pattern NAME = Pattern.compile("([a-z]+)(\\d{1,4})_\\w+");

    static RuleTest of(Class<?> owner, Method method) {
        Matcher name = NAME.matcher(method.getName());
        if (!name.matches()) {
            throw new IllegalStateException(method + " must begin with its rule's id, such as srx3_");
        }
        String types = Stream.of(method.getParameterTypes()).map(Class::getName).collect(Collectors.joining(","));
        String selector =
                owner.getName() + "#" + method.getName() + "(" + types + ")"; // The name by which JUnit finds it.
        return new RuleTest(
                name.group(1).toUpperCase(Locale.ROOT), Integer.parseInt(name.group(2)), method.getName(), selector);
    }

    String rule() {
        return group + "-" + number;
    }
}
