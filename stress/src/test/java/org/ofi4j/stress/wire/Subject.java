package org.ofi4j.stress.wire;

import java.util.List;
import java.util.function.Supplier;
import org.ofi4j.conformance.diff.ScenarioParser;
import org.ofi4j.emulation.link.shm.ScribbledRings;

/** What is fuzzed. One without samples reads its input as a {@link Script}, for which any bytes will do. */
enum Subject {
    FRAMES(input -> Encounter.play(input, false), List::of, 600),
    PACKETS(input -> Encounter.play(input, true), List::of, 600),
    RINGS(input -> ScribbledRings.play(new Script(input)), List::of, 600),
    ADDRESSES(Values::address, Values::addresses, 3000),
    TARGETS(Values::target, Values::targets, 5000),
    SCENARIOS(ScenarioParser::play, ScenarioParser::samples, 3000),
    BOOTSTRAP(Meetings::play, Meetings::frames, 100);

    /** It throws if the input has found a fault. */
    interface Trial {
        void run(byte[] input) throws Exception;
    }

    final Trial trial;

    final Supplier<List<byte[]>> samples;

    final int quickInputs;

    Subject(Trial trial, Supplier<List<byte[]>> samples, int quickInputs) {
        this.trial = trial;
        this.samples = samples;
        this.quickInputs = quickInputs;
    }
}
