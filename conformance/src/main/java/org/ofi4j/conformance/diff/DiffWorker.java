package org.ofi4j.conformance.diff;

import java.time.Duration;
import java.util.List;
import org.ofi4j.FabricException;
import org.ofi4j.harness.ParentProcess;

/** The JVM in which one target runs scenarios. */
final class DiffWorker {
    /** Its first message is this, with the version and what is supported, or any other with the cause. */
    static final String OPENED = "opened";

    private DiffWorker() {}

    /** Takes the target. It answers each message of {@link WorkerTarget#begin} with the facts of a trace. */
    public static void main(String[] arguments) {
        ParentProcess.watch();
        try (LocalTarget target = new LocalTarget(arguments[0])) {
            ParentProcess.send(OPENED, target.version(), target.supported().encode());
            ParentProcess.serve(order -> {
                List<String> lines = order.fields().subList(3, order.fields().size());
                Plan plan =
                        Planner.plan(ScenarioReader.parse(String.join("\n", lines)), Supported.decode(order.field(0)));
                target.begin(plan, Duration.parse(order.field(1)), Boolean.parseBoolean(order.field(2)));
                ParentProcess.send("trace", target.result().encode());
            });
        } catch (FabricException | IllegalArgumentException e) {
            ParentProcess.send("unavailable", String.valueOf(e.getMessage()));
            ParentProcess.exit(0);
        }
    }
}
