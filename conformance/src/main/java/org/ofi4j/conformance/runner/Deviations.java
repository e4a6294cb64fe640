package org.ofi4j.conformance.runner;

import static java.util.Objects.requireNonNull;
import static org.ofi4j.conformance.runner.UsageException.unless;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.JsonNodeType;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Reads and checks a file of known deviations. */
final class Deviations {
    private static final String BUILT_IN = "/org/ofi4j/conformance/deviations.json";
    private static final int FORMAT = 1;
    private static final int MAX_FILE_BYTES = 1 << 20;

    /** Each field of an entry, with its value if it is left out. A value that is given has the same type. */
    private static final String DEFAULTS = """
            {"rule": "", "case": "", "quirk": "", "fabrics": [], "versions": [], "when": {}, "party": "",
             "symptom": "", "race": false, "hangSeconds": 0, "what": ""}""";

    private static final ObjectMapper JSON = new ObjectMapper().enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION);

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
        JsonNode root = JSON.readTree(bytes);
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

    private static Deviation entry(JsonNode given, RuleCatalog catalog) throws IOException {
        ObjectNode fields = (ObjectNode) JSON.readTree(DEFAULTS);
        given.properties().forEach(field -> {
            String name = field.getKey();
            unless(
                    fields.has(name),
                    "unknown field \"" + name + "\"; there are "
                            + fields.propertyStream().map(Map.Entry::getKey).toList());
            requireType(
                    name,
                    field.getValue(),
                    fields.replace(name, field.getValue()).getNodeType());
        });
        Deviation entry = JSON.convertValue(fields, Deviation.class);
        unless(
                catalog.tests().stream().anyMatch(test -> test.rule().equals(entry.rule())),
                "\"rule\" must be the id of a rule that has a test, not '" + entry.rule() + "'");
        unless(!entry.what().isBlank(), "\"what\" must say what happens");
        unless(List.of("", "A", "B").contains(entry.party()), "\"party\" must be A or B");
        unless(!given.has("hangSeconds") || entry.hangSeconds() > 0, "\"hangSeconds\" must be a number above 0");
        unless(
                !given.has("quirk") || entry.quirk().matches("[A-Z][A-Z0-9_]*"),
                "\"quirk\" must be a name that \"ofi4j info\" prints");
        for (String list : List.of("fabrics", "versions")) {
            // A quirk says by itself which fabrics and versions it concerns, so these lists may then be left out.
            unless(given.has("quirk") || given.has(list), "\"" + list + "\" must be an array of one string or more");
        }
        for (String fabric : entry.targets()) {
            unless(
                    fabric.matches("(native:|soft:)?[a-z-]+"),
                    "only native: and soft: targets can have deviations, not " + fabric);
        }
        Set<String> keys = new TreeSet<>(Deviation.DEFAULTS.keySet());
        entry.conditions()
                .keySet()
                .forEach(key -> unless(keys.contains(key), "\"when\" takes " + keys + ", not \"" + key + "\""));
        return entry;
    }

    private static void requireType(String name, JsonNode value, JsonNodeType type) {
        String demand =
                switch (type) {
                    case ARRAY -> "an array of one string or more";
                    case OBJECT -> "an object of strings";
                    case BOOLEAN -> "true or false";
                    case NUMBER -> "a number above 0";
                    default -> "a string";
                };
        boolean valid = value.getNodeType() == type && value.valueStream().allMatch(JsonNode::isTextual);
        unless(valid && !(value.isArray() && value.isEmpty()), "\"" + name + "\" must be " + demand);
    }
}
