package org.ofi4j.stress.wire;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.ofi4j.harness.ParentProcess;
import org.ofi4j.stress.Form;

/** Runs the subject that {@code -Dofi4j.fuzz} names: under Jazzer, or by itself on findings and seeded inputs. */
public final class Fuzzer {
    private static final int SCRIPT_BYTES = 700;
    private static final byte[] TELLING_BYTES = {0, 1, -1, 127, -128, '9', '-', ' ', '=', ',', '\n'};

    /** Each bad frame is worth a warning. The field keeps the logger, and so its level, alive. */
    private static final Logger LOG = Logger.getLogger("org.ofi4j");

    private static Subject subject;

    private Fuzzer() {}

    public static void fuzzerInitialize() {
        LOG.setLevel(Level.OFF);
        subject = Subject.valueOf(System.getProperty("ofi4j.fuzz"));
    }

    public static void fuzzerTestOneInput(byte[] input) throws Exception {
        subject.trial.run(input);
    }

    public static void main(String[] arguments) throws IOException {
        ParentProcess.watch();
        fuzzerInitialize();
        int seeded = Integer.getInteger("ofi4j.fuzz.inputs", Form.pick(1, 30) * subject.quickInputs);
        for (byte[] input : startingInputs(subject, seeded)) {
            try {
                subject.trial.run(input);
            } catch (Throwable e) {
                e.printStackTrace();
                System.out.println(
                        "the input is in " + Files.write(folder(subject).resolve("crash"), input));
                System.exit(1);
            }
        }
        System.exit(0);
    }

    /** Where its corpus and its crashes go. */
    static Path folder(Subject of) throws IOException {
        return Files.createDirectories(Path.of("target", "fuzz", name(of)).toAbsolutePath());
    }

    private static String name(Subject of) {
        return of.name().toLowerCase(Locale.ROOT);
    }

    /** The inputs that once found a fault, the samples, and so many seeded ones. */
    static List<byte[]> startingInputs(Subject of, int seeded) throws IOException {
        List<byte[]> inputs = new ArrayList<>();
        Path findings = Path.of(System.getProperty("ofi4j.root"), "stress", "src", "test", "findings");
        try (Stream<Path> files = Files.list(findings).sorted()) {
            for (Path file : files.toList()) {
                if (file.getFileName().toString().startsWith(name(of) + "-")) {
                    inputs.add(Files.readAllBytes(file));
                }
            }
        }
        List<byte[]> samples = of.samples.get();
        inputs.addAll(samples);
        SplittableRandom random = new SplittableRandom(0);
        for (int i = 0; i < seeded; i++) {
            byte[] input = samples.isEmpty() ? new byte[SCRIPT_BYTES] : samples.get(i % samples.size());
            if (samples.isEmpty()) {
                random.nextBytes(input);
            }
            for (int left = samples.isEmpty() ? 0 : 1 + random.nextInt(3); left > 0 && input.length > 0; left--) {
                input = mutate(input, random);
            }
            inputs.add(input);
        }
        return inputs;
    }

    private static byte[] mutate(byte[] input, SplittableRandom random) {
        int at = random.nextInt(input.length);
        int choice = random.nextInt(8);
        if (choice == 0) {
            return Arrays.copyOf(input, at);
        }
        if (choice <= 2) {
            // Going on from an earlier byte repeats a part, and from a later one leaves a part out.
            int from = Math.max(0, Math.min(input.length, at + random.nextInt(-24, 24)));
            return ByteBuffer.allocate(at + input.length - from)
                    .put(input, 0, at)
                    .put(input, from, input.length - from)
                    .array();
        }
        byte[] changed = input.clone();
        changed[at] = choice <= 5 ? TELLING_BYTES[random.nextInt(TELLING_BYTES.length)] : (byte) random.nextInt();
        return changed;
    }
}
