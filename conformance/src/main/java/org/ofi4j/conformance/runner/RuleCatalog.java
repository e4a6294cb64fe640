package org.ofi4j.conformance.runner;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.platform.commons.annotation.Testable;
import org.junit.platform.commons.support.AnnotationSupport;
import org.junit.platform.commons.support.HierarchyTraversalMode;
import org.junit.platform.commons.support.ReflectionSupport;

/** The rule tests of one package, in the order of the manual. */
record RuleCatalog(List<RuleTest> tests) {
    static final String RULES = "org.ofi4j.conformance.rules";

    private static final List<String> GROUPS = List.of(
            "INFO", "LIFE", "AV", "MSG", "TAG", "RMA", "ATOM", "MR", "ABORT", "SRX", "WAIT", "CQ", "CNTR", "RNR",
            "FLOW", "PEER", "STALL", "FORK", "ADAPTER", "HMEM");
    private static final Pattern ROW = Pattern.compile("(?m)^\\| *([A-Z]+-\\d+) *\\|([^|\\n]+)\\|");

    static RuleCatalog of(String packageName) {
        List<RuleTest> tests = new ArrayList<>();
        for (Class<?> type : ReflectionSupport.findAllClassesInPackage(
                packageName, type -> !Modifier.isAbstract(type.getModifiers()), name -> !name.endsWith("Test"))) {
            AnnotationSupport.findAnnotatedMethods(type, Testable.class, HierarchyTraversalMode.TOP_DOWN)
                    .forEach(method -> tests.add(RuleTest.of(type, method)));
        }
        tests.sort(Comparator.comparingInt((RuleTest test) -> GROUPS.indexOf(test.group()))
                .thenComparing(RuleTest::group)
                .thenComparingInt(RuleTest::number)
                .thenComparing(RuleTest::method));
        return new RuleCatalog(List.copyOf(tests));
    }

    /** The tests of some groups and rules, or all if none is named. */
    List<RuleTest> select(List<String> names) {
        Set<RuleTest> chosen = new HashSet<>();
        for (String name : names) {
            String wanted = name.strip().toUpperCase(Locale.ROOT);
            List<RuleTest> found = tests.stream()
                    .filter(test -> test.group().equals(wanted) || test.rule().equals(wanted))
                    .toList();
            if (found.isEmpty()) {
                throw new UsageException("unknown rule '" + name + "': " + alternatives(wanted));
            }
            chosen.addAll(found);
        }
        return names.isEmpty() ? tests : tests.stream().filter(chosen::contains).toList();
    }

    private String alternatives(String wanted) {
        String sameGroup = tests.stream()
                .filter(test -> wanted.startsWith(test.group()))
                .map(RuleTest::rule)
                .distinct()
                .collect(Collectors.joining(", "));
        return sameGroup.isEmpty()
                ? "name a rule, such as SRX-3, or one of the groups "
                        + tests.stream().map(RuleTest::group).distinct().collect(Collectors.joining(", "))
                : "that group has tests for " + sameGroup;
    }

    /** What each rule says, from the tables of the manual's page, which the build puts beside these classes. */
    static Map<String, String> statements() {
        Map<String, String> statements = new HashMap<>();
        try (InputStream page = RuleCatalog.class.getResourceAsStream("/org/ofi4j/conformance/rules.md")) {
            if (page != null) {
                Matcher row = ROW.matcher(new String(page.readAllBytes(), StandardCharsets.UTF_8));
                while (row.find()) {
                    statements.putIfAbsent(row.group(1), row.group(2).strip());
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return statements;
    }
}
