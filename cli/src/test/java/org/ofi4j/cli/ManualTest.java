package org.ofi4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.spi.EfaStatus;

class ManualTest {
    private static final Path ROOT = Path.of(System.getProperty("ofi4j.root"));
    private static final Path README = ROOT.resolve("README.md");

    static List<Path> pages() throws IOException {
        try (Stream<Path> files = Files.list(ROOT.resolve("docs"))) {
            return Stream.concat(files.filter(file -> file.toString().endsWith(".md")), Stream.of(README))
                    .toList();
        }
    }

    @ParameterizedTest
    @MethodSource("pages")
    void theReadmeListsItAndItsLinksLeadSomewhere(Path page) throws IOException {
        if (!page.equals(README)) {
            assertThat(Files.readString(README)).contains("(docs/" + page.getFileName() + ")");
        }
        for (MatchResult link : find("]\\(([^):#]*)(?:#([^)]+))?\\)", page)) {
            Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
            assertThat(target).exists();
            if (link.group(2) != null) {
                assertThat(find("(?m)^#+ (.+)", target))
                        .as("the headings of %s", target)
                        .map(heading -> anchorOf(heading.group(1)))
                        .contains(link.group(2));
            }
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "concepts",
                "messenger",
                "api",
                "peers",
                "targets",
                "diagnostics",
                "ec2",
                "device-memory",
                "transfers"
            })
    void theMethodsAndConstantsThatItNamesExist(String page) throws Exception {
        List<MatchResult> names = find("`([A-Z]\\w+)\\.(\\w+)[`(]", ROOT.resolve("docs/" + page + ".md"));
        assertThat(names).isNotEmpty();
        for (MatchResult name : names) {
            if (!name.group(1).equals("System")) {
                Class<?> type = typeNamed(name.group(1));
                assertThat(Stream.<Member>concat(Stream.of(type.getMethods()), Stream.of(type.getFields())))
                        .extracting(Member::getName)
                        .contains(name.group(2));
            }
        }
    }

    @Test
    void eachStatusOfEfaHasARowUnderItsError() throws Exception {
        String page = Files.readString(ROOT.resolve("docs/diagnostics.md"));
        for (Field field : EfaStatus.class.getFields()) {
            int status = field.getInt(null);
            if (status != EfaStatus.OK) {
                assertThat(page)
                        .containsPattern("\\| `" + EfaStatus.errorCode(status) + "` \\|[\\d, ]* " + status + "[, ]");
            }
        }
    }

    private static Class<?> typeNamed(String name) throws ClassNotFoundException {
        try {
            return Class.forName("org.ofi4j." + name);
        } catch (ClassNotFoundException e) {
            return Class.forName("org.ofi4j.group." + name);
        }
    }

    private static String anchorOf(String heading) {
        return heading.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").replace(' ', '-');
    }

    private static List<MatchResult> find(String pattern, Path page) throws IOException {
        return Pattern.compile(pattern)
                .matcher(Files.readString(page))
                .results()
                .toList();
    }
}
