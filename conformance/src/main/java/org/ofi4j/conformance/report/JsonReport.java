package org.ofi4j.conformance.report;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.UncheckedIOException;

/** The report for programs. */
public final class JsonReport {
    private JsonReport() {}

    /** An object with the arrays {@code results} and {@code unavailable}, in ASCII. */
    public static String render(Report report) {
        ObjectMapper mapper = new ObjectMapper();
        ObjectNode root = mapper.createObjectNode();
        ArrayNode rows = root.putArray("results");
        for (Result result : report.results()) {
            ObjectNode row = rows.addObject()
                    .put("target", result.target())
                    .put("rule", result.rule())
                    .put("case", result.name())
                    .put("outcome", result.outcome().label())
                    .put("reason", result.reason())
                    .put("seconds", Math.round(result.seconds() * 1000) / 1000.0);
            if (result.outcome() == Outcome.FAIL || result.outcome() == Outcome.DEVIATION) {
                row.put("detail", result.detail()).put("rerun", result.rerun());
            }
        }
        ArrayNode missing = root.putArray("unavailable");
        report.unavailable()
                .forEach((target, reason) ->
                        missing.addObject().put("target", target).put("reason", reason));
        try {
            return mapper.writerWithDefaultPrettyPrinter()
                            .with(JsonWriteFeature.ESCAPE_NON_ASCII)
                            .writeValueAsString(root)
                    + "\n";
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }
}
