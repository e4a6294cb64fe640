package org.ofi4j.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.lang.ProcessBuilder.Redirect;
import java.util.Arrays;
import java.util.List;

/**
 * A rival's program, which starts its own second party and prints "ready". Then each input line "SIZE STEPS" gives the
 * line "trial MEDIAN P99 P99.9 MEAN HEAP", in nanoseconds and bytes for each operation. It ends with its input.
 */
final class RivalProcess implements Contestant {
    static final String READY = "ready";
    static final String TRIAL = "trial";

    private final String name;
    private final boolean compiles;
    private final Process process;
    private final Writer requests;
    private final BufferedReader answers;

    private RivalProcess(String name, Process process, boolean compiles) {
        this.name = name;
        this.process = process;
        this.compiles = compiles;
        requests = process.outputWriter(UTF_8);
        answers = process.inputReader(UTF_8);
    }

    static Contestant start(String name, ProcessBuilder builder, boolean compiles) throws IOException {
        RivalProcess rival =
                new RivalProcess(name, builder.redirectError(Redirect.INHERIT).start(), compiles);
        try {
            rival.lineThatBegins(READY);
        } catch (IOException e) {
            rival.close();
            throw new IllegalArgumentException("the peer " + name + " cannot run here", e);
        }
        return rival;
    }

    /** Some libraries log to standard output. */
    private String lineThatBegins(String word) throws IOException {
        for (String line = answers.readLine(); line != null; line = answers.readLine()) {
            if (line.startsWith(word)) {
                return line;
            }
            System.err.println(name + ": " + line);
        }
        throw new IOException("the peer " + name + " failed");
    }

    @Override
    public Trial run(long size, int steps) throws IOException {
        requests.write(size + " " + steps + "\n");
        requests.flush();
        double[] figures = Arrays.stream(lineThatBegins(TRIAL).split(" ", -1))
                .skip(1)
                .mapToDouble(Double::parseDouble)
                .toArray();
        return new Trial(figures[0], figures[1], figures[2], figures[3], figures[4], List.of());
    }

    @Override
    public boolean compiles() {
        return compiles;
    }

    @Override
    public void close() {
        try {
            requests.close();
        } catch (IOException e) {
            process.destroy();
        }
        Processes.awaitExit(process);
    }
}
