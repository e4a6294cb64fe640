package org.ofi4j.bench;

import static org.ofi4j.bench.Arguments.require;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Capabilities;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import picocli.CommandLine.Option;

/** A benchmark that times a {@link Game} in rounds, size by size, alone or by turns with peers. */
abstract class TimedCommand extends TwoPartyCommand {
    static final int FEWEST_ROUNDS = 5;
    static final int MOST_ROUNDS = 1000;
    static final int MOST_WINDOW = 4096;
    static final int WINDOW = 64;
    private static final double MOST_SECONDS = 60;
    private static final int WARM_UP_ROUNDS = 6;

    @Option(
            names = "--size",
            split = ",",
            converter = Arguments.Size.class,
            paramLabel = "BYTES",
            description = "Sizes up to 1G, such as 64,8K,1M. Default: 64, and 1M for rma-bw.")
    @Nullable
    List<Long> chosenSizes;

    @Option(names = "--verify", description = "Checks every byte, and counts the time for that.")
    boolean verify;

    @Option(
            names = "--versus",
            split = ",",
            paramLabel = "PEER",
            description = "Takes turns with these: tcp, shm, efa, efa-direct, soft:efa or soft:efa-direct from C;"
                    + " jucx, aeron, socket or ring from Java.")
    List<String> versus = new ArrayList<>();

    @Option(names = "--rounds", paramLabel = "N", description = "Rounds for each size, at least 5. Default: 5.")
    int rounds = FEWEST_ROUNDS;

    @Option(names = "--seconds", paramLabel = "S", description = "The length of a round. Default: 0.5.")
    double seconds = 0.5;

    @Option(names = "--warm-up", paramLabel = "S", description = "Seconds before the first round. Default: 6 rounds.")
    @Nullable
    Double warmUp;

    /** Refuses what is wrong with the subclass's own options. */
    abstract void checkGame(Capabilities capabilities);

    /** Both parties call it. */
    abstract Game game(Party party) throws InterruptedException;

    /** The work that a peer must do to match. It refuses options that no peer has. */
    abstract Workload workload();

    /** The options that shape the work, for the heading and the JSON rows. */
    abstract Map<String, Object> settings();

    long defaultSize() {
        return 64;
    }

    final List<Long> sizes() {
        return chosenSizes == null ? List.of(defaultSize()) : chosenSizes;
    }

    /** Refuses a size above the limit, or one whose slots would not fit. */
    final void checkSizes(Capabilities capabilities, Limit limit, String what, long slots) {
        long size = Collections.max(sizes());
        long most = capabilities.limit(limit);
        require(size <= most, target + " takes at most " + most + " bytes in " + what + ", not " + size);
        require(
                !verify || slots * size <= Arguments.LARGEST_SIZE,
                "--verify needs " + slots + " buffers of " + size + " bytes, which is above 1G");
    }

    static void checkRounds(int rounds, double seconds) {
        Arguments.requireRange("--rounds", rounds, FEWEST_ROUNDS, MOST_ROUNDS);
        require(seconds > 0 && seconds <= MOST_SECONDS, "--seconds must be above 0 and at most 60, not " + seconds);
    }

    @Override
    final void check(Capabilities capabilities) {
        require(!sizes().isEmpty(), "--size needs a size");
        checkRounds(rounds, seconds);
        require(
                warmUp == null || (warmUp >= 0 && warmUp <= MOST_SECONDS),
                "--warm-up must be from 0 to 60, not " + warmUp);
        checkGame(capabilities);
        if (!versus.isEmpty()) {
            require(connect == null, "--versus runs on one host only");
            require(!verify, "--versus cannot go with --verify: the peers would do less work");
            require(!capabilities.has(Feature.SIMULATED), "--versus cannot go with a simulation's virtual time");
            versus.forEach(name -> Rival.named(name).check(workload(), Collections.max(sizes())));
        }
    }

    @Override
    final List<Map<String, Object>> lead(Party party) throws IOException, InterruptedException {
        Game game = game(party);
        Match ours = party.match(game);
        List<Contestant> contestants = new ArrayList<>(List.of(ours));
        List<Map<String, Object>> rows = new ArrayList<>();
        try {
            for (String name : versus) {
                contestants.add(Rival.named(name).start(workload()));
            }
            boolean simulated = party.domain().capabilities().has(Feature.SIMULATED);
            Report report = new Report(command.name(), settings(), versus);
            report.printHeading(out(), target + (simulated ? ", in virtual time" : ""));
            double warming = warmUp == null ? WARM_UP_ROUNDS * seconds : warmUp;
            long step = simulated ? Schedule.BY_THE_CLOCK : game.operationsInAStep();
            Schedule schedule = new Schedule(rounds, (long) (seconds * 1e9), (long) (warming * 1e9), step);
            for (long size : sizes()) {
                List<Result> results = schedule.run(size, contestants);
                report.printRow(out(), results);
                rows.add(report.fields(results));
            }
        } finally {
            contestants.forEach(Contestant::close);
        }
        ours.end();
        return rows;
    }

    @Override
    final void follow(Party party) throws InterruptedException {
        party.match(game(party)).follow(Collections.max(sizes()));
    }
}
