package org.ofi4j.conformance.rules;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.platform.commons.annotation.Testable;
import org.junit.platform.commons.support.AnnotationSupport;
import org.junit.platform.commons.support.ReflectionSupport;

class RulesPageTest {
    private static final Pattern ROW = Pattern.compile("^\\| ([A-Z]+-\\d+) \\|", Pattern.MULTILINE);
    private static final Pattern TEST_NAME = Pattern.compile("([a-z]+)(\\d+)_\\w+");

    @Test
    void thePageAndTheTestsNameTheSameRules() throws IOException {
        List<String> documented = ROW.matcher(Files.readString(Path.of("..", "docs", "rules.md")))
                .results()
                .map(row -> row.group(1))
                .toList();
        Set<String> tested = tests().map(RulesPageTest::idOf).collect(Collectors.toSet());

        assertThat(documented).isNotEmpty().containsExactlyInAnyOrderElementsOf(tested);
    }

    @Test
    void eachTestIsInItsGroupsClass() {
        assertThat(tests())
                .isNotEmpty()
                .allSatisfy(test -> assertThat(test.getDeclaringClass().getSimpleName())
                        .isEqualToIgnoringCase(idOf(test).replaceAll("-\\d+", "Rules")));
    }

    private static Stream<Method> tests() {
        return ReflectionSupport.streamAllClassesInPackage(
                        RuleGroup.class.getPackageName(), RuleGroup.class::isAssignableFrom, name -> true)
                .flatMap(group -> Stream.of(group.getDeclaredMethods()))
                .filter(method -> AnnotationSupport.isAnnotated(method, Testable.class));
    }

    private static String idOf(Method test) {
        Matcher name = TEST_NAME.matcher(test.getName());
        assertThat(name.matches())
                .as("whether %s begins with a rule's id", test)
                .isTrue();
        return name.group(1).toUpperCase(Locale.ROOT) + "-" + name.group(2);
    }
}
