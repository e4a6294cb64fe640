package org.ofi4j.conformance.diff;

import java.time.Duration;
import org.ofi4j.FabricException;
import org.ofi4j.harness.ParentProcess;

/** The JVM in which one target runs scenarios. */
final class DiffWorker {
    /** Its first message is this, with its {@link DiffTarget.Info}, or any other with the cause. */
    static final String OPENED = "opened";

    private DiffWorker() {}

    /** Takes the target. It answers each message of {@link WorkerTarget#begin} with a trace. */
    public static void main(String[] arguments) {
        ParentProcess.watch();
        try (LocalTarget target = new LocalTarget(arguments[0])) {
            ParentProcess.send(OPENED, target.info());
            ParentProcess.serve(order -> {
                Plan plan = Planner.plan(order.field(0, Scenario.class), order.field(1, Supported.class));
                target.begin(plan, Duration.parse(order.field(2)), Boolean.parseBoolean(order.field(3)));
                ParentProcess.send("trace", target.result());
            });
        } catch (FabricException | IllegalArgumentException e) {
            ParentProcess.send("unavailable", String.valueOf(e.getMessage()));
            ParentProcess.exit(0);
        }
    }
}
