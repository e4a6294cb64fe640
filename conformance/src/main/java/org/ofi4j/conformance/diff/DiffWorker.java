package org.ofi4j.conformance.diff;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.FabricException;
import org.ofi4j.conformance.runner.Note;
import org.ofi4j.conformance.runner.WorkerLoop;

/** The JVM in which one target plays scenarios. */
final class DiffWorker {
    private final Consumer<Note> parent;
    private @Nullable Player player;

    private DiffWorker(Consumer<Note> parent) {
        this.parent = parent;
    }

    public static void main(String[] arguments) {
        WorkerLoop.serve(parent -> new DiffWorker(parent)::obey);
    }

    private void obey(Note order) throws InterruptedException {
        if (order.kind() == Note.Kind.PROBE) {
            parent.accept(open(order.field(0)));
            return;
        }
        List<String> fields = order.fields();
        Scenario scenario = ScenarioReader.parse(String.join("\n", fields.subList(3, fields.size())));
        Plan plan = Planner.plan(scenario, Terms.decode(order.field(0)));
        requireNonNull(player).begin(plan, Duration.parse(order.field(1)), Boolean.parseBoolean(order.field(2)));
        parent.accept(Note.of(Note.Kind.PLAYED, player.result().encode()));
    }

    private Note open(String target) {
        try {
            player = new Player(target);
            return Note.of(Note.Kind.OPENED, player.version(), player.terms().encode());
        } catch (FabricException | IllegalArgumentException e) {
            return Note.of(Note.Kind.UNAVAILABLE, String.valueOf(e.getMessage()));
        }
    }
}
