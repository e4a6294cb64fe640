package org.ofi4j.conformance.runner;

import static java.util.Objects.requireNonNull;
import static org.ofi4j.conformance.runner.UsageException.unless;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** Reads and checks a file of known deviations. */
final class Deviations {
    private static final String BUILT_IN = "/org/ofi4j/conformance/deviations.json";
    private static final int FORMAT = 1;
    private static final int MAX_FILE_BYTES = 1 << 20;
    private static final List<String> FIELDS =
            List.of("rule case quirk fabrics versions when party symptom race hangSeconds what".split(" "));

    private Deviations() {}

    static List<Deviation> builtIn(RuleCatalog catalog) {
        try (InputStream in = requireNonNull(Deviations.class.getResourceAsStream(BUILT_IN), BUILT_IN)) {
            return read(in, catalog);
        } catch (IOException | IllegalArgumentException e) {
            throw new UsageException(BUILT_IN + ": " + e.getMessage(), e);
        }
    }

    static List<Deviation> from(Path file, RuleCatalog catalog) {
        try (InputStream in = Files.newInputStream(file)) {
            return read(in, catalog);
        } catch (IOException e) {
            throw UsageException.ofFile(file.toString(), e, "no such file");
        } catch (IllegalArgumentException e) {
            throw new UsageException(file + ": " + e.getMessage(), e);
        }
    }

    private static List<Deviation> read(InputStream in, RuleCatalog catalog) throws IOException {
        byte[] bytes = in.readNBytes(MAX_FILE_BYTES + 1);
        unless(bytes.length <= MAX_FILE_BYTES, "it is larger than 1 MiB");
        JsonNode root = new ObjectMapper()
                .enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION)
                .readTree(bytes);
        unless(root.path("format").intValue() == FORMAT, "\"format\" must be " + FORMAT);
        unless(root.path("deviations").isArray(), "\"deviations\" must be an array");
        List<Deviation> all = new ArrayList<>();
        for (JsonNode entry : root.path("deviations")) {
            try {
                all.add(entry(entry, catalog));
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException("entry " + (all.size() + 1) + ": " + e.getMessage(), e);
            }
        }
        return all;
    }

    private static Deviation entry(JsonNode entry, RuleCatalog catalog) {
        entry.fieldNames()
                .forEachRemaining(
                        name -> unless(FIELDS.contains(name), "unknown field \"" + name + "\"; there are " + FIELDS));
        String rule = text(entry, "rule");
        unless(
                catalog.tests().stream().anyMatch(test -> test.rule().equals(rule)),
                "\"rule\" must be the id of a rule that has a test, not '" + rule + "'");
        unless(!text(entry, "what").isBlank(), "\"what\" must say what happens");
        unless(List.of("", "A", "B").contains(text(entry, "party")), "\"party\" must be A or B");
        unless(!entry.has("race") || entry.path("race").isBoolean(), "\"race\" must be true or false");
        int hangSeconds = entry.path("hangSeconds").intValue();
        unless(!entry.has("hangSeconds") || hangSeconds > 0, "\"hangSeconds\" must be a number above 0");
        String quirk = text(entry, "quirk");
        unless(
                !entry.has("quirk") || quirk.matches("[A-Z][A-Z0-9_]*"),
                "\"quirk\" must be a name that \"ofi4j info\" prints");
        List<String> fabrics = texts(entry, "fabrics");
        for (String fabric : fabrics) {
            unless(
                    fabric.matches("(native:|soft:)?[a-z-]+"),
                    "only native: and soft: targets can have deviations, not " + fabric);
        }
        return new Deviation(
                rule,
                Pattern.compile(text(entry, "case")),
                quirk,
                fabrics,
                texts(entry, "versions"),
                conditions(entry),
                text(entry, "party"),
                Pattern.compile(text(entry, "symptom")),
                entry.path("race").booleanValue(),
                hangSeconds,
                text(entry, "what"));
    }

    private static Map<String, String> conditions(JsonNode entry) {
        JsonNode when = entry.path("when");
        unless(when.isMissingNode() || when.isObject(), "\"when\" must be an object");
        Map<String, String> conditions = new TreeMap<>();
        when.fieldNames().forEachRemaining(key -> {
            unless(
                    Deviation.DEFAULTS.containsKey(key),
                    "\"when\" takes " + new TreeSet<>(Deviation.DEFAULTS.keySet()) + ", not \"" + key + "\"");
            conditions.put(key, text(when, key));
        });
        return conditions;
    }

    private static String text(JsonNode entry, String field) {
        unless(!entry.has(field) || entry.path(field).isTextual(), "\"" + field + "\" must be a string");
        return entry.path(field).asText();
    }

    /** A quirk says by itself which fabrics and versions it concerns, so these lists may then be left out. */
    private static List<String> texts(JsonNode entry, String field) {
        List<String> values = new ArrayList<>();
        entry.path(field).forEach(value -> values.add(value.textValue()));
        boolean valid = entry.path(field).isArray() && !values.isEmpty() && !values.contains(null);
        unless(
                valid || (entry.has("quirk") && !entry.has(field)),
                "\"" + field + "\" must be an array of one string or more");
        return values;
    }
}
