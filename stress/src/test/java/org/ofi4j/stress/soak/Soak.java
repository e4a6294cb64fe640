package org.ofi4j.stress.soak;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.ofi4j.Domain;
import org.ofi4j.harness.ParentProcess;
import org.ofi4j.stress.Holdings;
import org.ofi4j.stress.Needs;

/** The child of {@link SoakTest}: {@code SECONDS SEED TARGET…}. The targets take turns, and each keeps its domains. */
public final class Soak {
    private static final int HOSTS = 3;
    private static final int STEPS = 1000;
    private static final int LARGEST = 320 << 10;

    private Soak() {}

    public static void main(String[] arguments) {
        ParentProcess.watch();
        try {
            List<String> targets = List.of(arguments).subList(2, arguments.length);
            SplittableRandom random = new SplittableRandom(Long.parseLong(arguments[1]));
            run(targets, Duration.ZERO, random);
            Holdings start = Holdings.atRest();
            List<Map<String, Long>> tallies = run(targets, Duration.ofSeconds(Long.parseLong(arguments[0])), random);
            for (int i = 0; i < targets.size(); i++) {
                System.out.println(targets.get(i) + ": " + tallies.get(i));
            }
            System.out.println("  from " + start + "\n  to   " + start.awaitReturn());
            ParentProcess.exit(0);
        } catch (InterruptedException | RuntimeException | Error e) {
            e.printStackTrace();
            ParentProcess.exit(1);
        }
    }

    private static List<Map<String, Long>> run(List<String> targets, Duration time, SplittableRandom random)
            throws InterruptedException {
        Pool pool = new Pool(LARGEST);
        List<List<Domain>> domains = targets.stream()
                .map(target -> Stream.generate(() -> Needs.openInChild(target))
                        .limit(HOSTS)
                        .toList())
                .toList();
        List<Traffic> all =
                domains.stream().map(hosts -> new Traffic(hosts, pool, random)).toList();
        long deadline = System.nanoTime() + time.toNanos();
        do {
            for (Traffic traffic : all) {
                for (int step = 0; step < STEPS; step++) {
                    traffic.step();
                    if (step == STEPS / 2 || random.nextInt(2 * STEPS) == 0) {
                        traffic.churn(random.nextInt(HOSTS));
                    }
                }
                traffic.settle();
            }
        } while (System.nanoTime() < deadline);
        all.forEach(Traffic::close);
        domains.forEach(hosts -> hosts.forEach(Domain::close));
        return all.stream().map(Traffic::tally).toList();
    }
}
