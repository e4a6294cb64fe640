package org.ofi4j.bench;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The file of {@code --json}: {@code {"results": [...]}}. */
final class Json {
    private Json() {}

    /** A row that begins with its target. */
    static Map<String, Object> row(String target, Map<String, Object> fields) {
        Map<String, Object> row = new LinkedHashMap<>(Map.of("target", target));
        row.putAll(fields);
        return row;
    }

    static void write(Path file, List<?> rows) throws IOException {
        new ObjectMapper().writerWithDefaultPrettyPrinter().writeValue(file.toFile(), Map.of("results", rows));
    }
}
