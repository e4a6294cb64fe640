package org.ofi4j.bench.runner;

import static org.ofi4j.bench.runner.Arguments.require;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.ofi4j.Capabilities;
import org.ofi4j.Domain;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.bench.report.ResultTable;
import picocli.CommandLine.Option;

/** A benchmark of the one target that {@code --on} names. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields
public abstract class TargetCommand extends BenchmarkCommand {
    @Option(names = "--on", required = true, paramLabel = "TARGET", description = "The target, such as java:efa.")
    protected String target;

    protected final ObjectNode addRow() {
        return rows.addObject().put("target", target);
    }

    /** The values of some options, under the names that they have in JSON. */
    protected final Map<String, Object> settings(List<String> options) {
        return options.stream()
                .collect(Collectors.toMap(
                        name -> name.replace('-', '_'),
                        name -> command.findOption(name).getValue()));
    }

    /** Begins the table of a benchmark that has these options, and takes turns with these peers. */
    protected final ResultTable table(Domain domain, Map<String, Object> settings, List<String> peers) {
        String time = domain.capabilities().has(Feature.SIMULATED) ? ", in virtual time" : "";
        return new ResultTable(out(), command.name(), target + time, settings, peers);
    }

    protected final void requireFeature(Capabilities capabilities, Feature feature, String what) {
        require(capabilities.has(feature), what + " needs the feature " + feature + ", which " + target + " lacks");
    }

    protected final void requireSize(Capabilities capabilities, Limit limit, String what, long bytes) {
        long max = capabilities.limit(limit);
        require(bytes <= max, target + " takes at most " + max + " bytes in " + what + ", not " + bytes);
    }
}
