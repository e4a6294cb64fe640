package org.ofi4j.micro;

import java.util.concurrent.TimeUnit;
import org.ofi4j.bench.growth.DomainPair;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** A benchmark on two domains of one target. Threads: each has its own. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Fork(1)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 1)
@SuppressWarnings("NullAway.Init") // JMH sets the fields
public abstract class DomainPairBenchmark {
    /** Calls between two untimed steps: so many that reading the clock does not count. */
    static final int BATCH = 64;

    /** What {@code -p target=…} chooses. JMH splits values at commas, so a semicolon may stand for one. */
    @Param("java:efa;reorder=off")
    public String target;

    DomainPair pair;

    /** Opens the domains. */
    @Setup
    public void open() {
        pair = new DomainPair(target.replace(';', ','));
        prepare();
    }

    abstract void prepare();

    /** Closes them. */
    @TearDown
    public void close() {
        pair.close();
    }
}
