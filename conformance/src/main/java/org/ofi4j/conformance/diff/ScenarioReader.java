package org.ofi4j.conformance.diff;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/** Reads a scenario as a person may have saved it. What is wrong is a {@link BadScenario} with its line. */
final class ScenarioReader {
    private static final int MAX_FILE_BYTES = 1 << 18;
    private static final int MAX_STEP_CHARS = 300;
    private static final Pattern NAME = Pattern.compile("[a-z][a-z0-9_]{0,31}");
    private static final Pattern BLANKS = Pattern.compile("\\h+");
    private static final Pattern SIGN = Pattern.compile(" ?([=+]) ?");
    private static final Pattern UNIT = Pattern.compile("(?<=[=+][0-9]{1,9}) (?=(b|k|kib|m|mib)\\b)");
    private static final List<String> VERBS = Keywords.all(Verb.values());
    private static final List<String> KEYS = Keywords.all(Key.values());

    private ScenarioReader() {}

    static Scenario read(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_FILE_BYTES + 1);
            BadScenario.unless(bytes.length <= MAX_FILE_BYTES, "a scenario file has at most 256 KiB");
            boolean wide =
                    bytes.length > 1 && ((bytes[0] == -1 && bytes[1] == -2) || (bytes[0] == -2 && bytes[1] == -1));
            // Steps are ASCII, so a comment in another 8-bit encoding does no harm.
            return parse(new String(bytes, wide ? StandardCharsets.UTF_16 : StandardCharsets.UTF_8));
        }
    }

    static Scenario parse(String text) {
        List<String> lines =
                text.substring(text.startsWith("\ufeff") ? 1 : 0).lines().toList();
        List<Step> steps = new ArrayList<>();
        boolean begun = false;
        for (int i = 0; i < lines.size(); i++) {
            try {
                List<String> words = words(lines.get(i));
                if (!words.isEmpty() && begun) {
                    BadScenario.unless(steps.size() < Scenario.MAX_STEPS, "a scenario has at most 200 steps");
                    steps.add(step(words, i + 1));
                } else if (!words.isEmpty()) {
                    checkHeader(words);
                    begun = true;
                }
            } catch (BadScenario e) {
                throw e.at(i + 1);
            }
        }
        if (steps.isEmpty()) {
            String cause = begun ? "no step follows the first line" : "it lacks the first line, 'ofi4j-scenario 1'";
            throw new BadScenario(cause).at(Math.max(1, lines.size()));
        }
        return new Scenario(steps);
    }

    private static List<String> words(String line) {
        int comment = line.indexOf('#');
        String text = BLANKS.matcher(comment < 0 ? line : line.substring(0, comment))
                .replaceAll(" ")
                .strip();
        BadScenario.unless(text.length() <= MAX_STEP_CHARS, "a step has at most 300 characters");
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) < ' ' || text.charAt(i) > '~') {
                throw new BadScenario("the character U+%04X belongs only in a comment".formatted(text.codePointAt(i)));
            }
        }
        text = SIGN.matcher(text.toLowerCase(Locale.ROOT)).replaceAll("$1");
        return text.isEmpty()
                ? List.of()
                : List.of(UNIT.matcher(text).replaceAll("").split(" "));
    }

    private static void checkHeader(List<String> words) {
        if (words.size() != 2 || !words.get(0).equals(Scenario.HEADER)) {
            throw new BadScenario("a scenario begins with 'ofi4j-scenario 1', not '" + String.join(" ", words) + "'");
        }
        if (!words.get(1).equals(Integer.toString(Scenario.VERSION))) {
            throw new BadScenario("this release reads version 1 of the format, not '" + words.get(1) + "'");
        }
    }

    private static Step step(List<String> words, int line) {
        BadScenario.unless(
                VERBS.contains(words.get(0)),
                "unknown step '" + words.get(0) + "': the steps are " + String.join(", ", VERBS));
        Verb verb = Verb.values()[VERBS.indexOf(words.get(0))];
        List<String> places = verb.places;
        for (int i = 0; i < places.size(); i++) {
            if (i + 1 == words.size() || words.get(i + 1).contains("=")) {
                throw new BadScenario(
                        places.get(i) + " is missing: write '" + verb.word + " " + String.join(" ", places) + "'");
            }
            checkName(places.get(i), words.get(i + 1));
        }
        Map<Key, String> options = new EnumMap<>(Key.class);
        words.subList(1 + places.size(), words.size()).forEach(word -> addOption(verb, word, options));
        return new Step(verb, words.subList(1, 1 + places.size()), options, line);
    }

    private static void checkName(String place, String name) {
        if (place.equals("ENDPOINT") || place.equals("PEER")) {
            Key.endpoint(name);
        } else if (place.equals("DOMAIN") && !name.equals("a") && !name.equals("b")) {
            throw new BadScenario("a domain is a or b, not '" + name + "'");
        } else if (!NAME.matcher(name).matches()) {
            throw new BadScenario("a name is a letter and up to 31 more letters or digits, not '" + name + "'");
        }
    }

    private static void addOption(Verb verb, String word, Map<Key, String> options) {
        String[] pair = word.split("=", 2);
        String name = pair[0].replace('_', '-');
        if (!verb.options.contains(name)) {
            String taken = verb.options.isEmpty() ? "none" : String.join(", ", verb.options);
            throw new BadScenario("unknown option '" + pair[0] + "': " + verb.word + " takes " + taken);
        }
        Key key = Key.values()[KEYS.indexOf(name)];
        BadScenario.unless(
                key.isFlag() == (pair.length == 1),
                name + (key.isFlag() ? " takes no value" : " needs a value, after '='"));
        BadScenario.unless(options.put(key, key.canonical(pair[pair.length - 1])) == null, name + " is given twice");
    }
}
