package org.ofi4j.bench.peers;

import java.util.List;
import java.util.stream.Stream;
import org.ofi4j.bench.report.Trial;
import org.ofi4j.bench.runner.TrialRunner;
import org.ofi4j.harness.ChildCommand;
import org.ofi4j.harness.ChildException;
import org.ofi4j.harness.ChildProcess;

/**
 * A peer's program, in C or Java, which starts its own follower and prints "ready". Then each input line "SIZE STEPS"
 * gives the line "trial MEDIAN P99 P99.9 MEAN HEAP", in nanoseconds and bytes for each operation. The program ends when
 * its input does.
 */
record PeerProcess(String name, ChildProcess child, boolean hasJit) implements TrialRunner {
    static final String READY = "ready";
    static final String TRIAL = "trial ";

    static PeerProcess start(String name, ChildCommand command, boolean hasJit) {
        ChildProcess child = command.start();
        try {
            child.expect(READY, ChildProcess.FOREVER);
            return new PeerProcess(name, child, hasJit);
        } catch (ChildException e) {
            child.close();
            throw new IllegalArgumentException("the peer " + name + " cannot run here: " + e.detail(), e);
        }
    }

    @Override
    public Trial run(long sizeBytes, int steps) {
        child.sendLine(sizeBytes + " " + steps);
        String answer = child.expect(TRIAL, ChildProcess.FOREVER);
        double[] figures = Stream.of(answer.split(" ", -1))
                .mapToDouble(Double::parseDouble)
                .toArray();
        return new Trial(figures[0], figures[1], figures[2], figures[3], figures[4], List.of());
    }

    @Override
    public void close() {
        try (child) {
            child.quit();
        } catch (ChildException e) {
            System.err.println("ofi4j: the peer " + name + " " + e.reason());
        }
    }
}
