package org.ofi4j.spark.cluster;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.ofi4j.spark.cluster.Cluster.Jar;

/**
 * Runs checks by name, each on a cluster of its own. A name is one of those in {@link #check}, a target, or a release
 * of Spark such as {@code 3.5.10_2.12}. Threads: one.
 */
public final class ClusterChecks {
    private static final String JVM_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -ea:org.ofi4j...";
    private static final List<String> SHORT_JOBS = List.of("group", "reduce", "sort", "empty", "join", "batches");
    private static final List<String> LONG_JOBS = List.of("wide", "huge");

    /** By default, a frozen executor would be tried for a minute. */
    private static final String[] FEW_RETRIES = {"spark.shuffle.io.maxRetries=1", "spark.shuffle.io.retryWait=1s"};

    /** The jobs' results on Spark's own shuffle. */
    private final Map<String, String> expected = new HashMap<>();

    private ClusterChecks() {}

    /** Exits with 1 if a check fails. */
    public static void main(String[] names) {
        ClusterChecks checks = new ClusterChecks();
        int status = 0;
        for (String name : names) {
            System.out.println("Spark: " + name);
            try {
                checks.check(name);
            } catch (IOException | RuntimeException | AssertionError e) {
                System.out.println("FAILED " + name + ": " + e);
                status = 1;
            }
        }
        System.exit(status);
    }

    private void check(String name) throws IOException {
        switch (name) {
            case "small" -> small();
            case "settings" -> settings();
            case "service" -> service();
            case "refusals" -> refusals();
            default -> {
                if (name.contains(":")) {
                    target(name);
                } else {
                    release(name);
                }
            }
        }
    }

    private static void small() throws IOException {
        try (Cluster cluster = new Cluster("small", Cluster.RELEASE, Jar.SPARK_JARS, JVM_OPTIONS)) {
            cluster.run("start", Cluster.on("java:efa"));
            run(cluster, "small", "true");
        }
    }

    private void target(String target) throws IOException {
        learn(SHORT_JOBS, LONG_JOBS);
        Jar jar = target.endsWith("direct") ? Jar.CLASS_PATH : Jar.SPARK_JARS;
        try (Cluster cluster = new Cluster(target, Cluster.RELEASE, jar, JVM_OPTIONS)) {
            cluster.run("start", Cluster.on(target, FEW_RETRIES));
            runShortJobs(cluster, true);
            run(cluster, "wide");
            Report huge = run(cluster, "huge");
            expect(huge.number("bytesToDisk") > 1L << 31, "more than 2 GiB fetched to disk", huge);
            expect(huge.number("fetchWaitMillis") > 0, "a fetch wait", huge);
            survive(cluster, "abandon");
            recover(cluster, "signal", "STOP", "IOException");
            recover(cluster, "signal", "KILL", "");
            run(cluster, "group");
            expectCap(cluster, 256);
        }
    }

    private void release(String release) throws IOException {
        learn(SHORT_JOBS, List.of());
        try (Cluster cluster = new Cluster(release, release, Jar.CLASS_PATH, JVM_OPTIONS)) {
            cluster.run("start", Cluster.on("java:efa", FEW_RETRIES));
            runShortJobs(cluster, true);
            survive(cluster, "abandon");
            recover(cluster, "damage", "data", "DISK_ISSUE");
            recover(cluster, "signal", "KILL", "");
        }
    }

    /** Authentication, encrypted files, another codec, tight limits, and files that go bad. */
    private void settings() throws IOException {
        learn(SHORT_JOBS, List.of());
        try (Cluster cluster = new Cluster("settings", Cluster.RELEASE, Jar.SPARK_JARS, JVM_OPTIONS)) {
            cluster.run(
                    "start",
                    Cluster.on(
                            "java:efa,bind={host},seed={executor}",
                            "spark.authenticate=true",
                            "spark.authenticate.secret=" + UUID.randomUUID(),
                            "spark.io.encryption.enabled=true",
                            "spark.io.compression.codec=zstd",
                            "spark.reducer.maxReqsInFlight=2",
                            "spark.reducer.maxBlocksInFlightPerAddress=50",
                            "spark.ofi4j.maxRegisteredMemory=16m"));
            runShortJobs(cluster, false);
            recover(cluster, "damage", "data", "DISK_ISSUE");
            recover(cluster, "damage", "index", "cannot serve shuffle_");
            Report outsider = show("outsider", cluster.run("outsider"));
            expect(outsider.text("withSecret").equals("[bytes, error]"), "the block, given the secret", outsider);
            expect(outsider.text("withoutSecret").equals("[silence]"), "no answer without the secret", outsider);
            expect(outsider.text("unknownBlock").equals("[error]"), "an error for an unknown block", outsider);
            expect(outsider.text("unauthenticatedCall").equals("refused"), "no secret for a stranger", outsider);
            Report gauges = expectCap(cluster, 16);
            expect(gauges.number("rejectedMessages") > 0, "rejected messages", gauges);
        }
    }

    /** Live executors serve their blocks by RDMA, and the external shuffle service those of a dead one. */
    private static void service() throws IOException {
        try (Cluster cluster = new Cluster("service", Cluster.RELEASE, Jar.SPARK_JARS, JVM_OPTIONS)) {
            cluster.run("start", Cluster.on("java:efa", "spark.shuffle.service.enabled=true"));
            run(cluster, "small", "true");
            survive(cluster, "remove");
        }
    }

    /** What cannot work fails at the start, and leaves the JVM able to start a context that can. */
    private static void refusals() throws IOException {
        String missing = "native:efa,device=none";
        try (Cluster cluster = new Cluster("refusals", Cluster.RELEASE, Jar.SPARK_JARS, JVM_OPTIONS)) {
            expectError(cluster.attempt("start", Cluster.on(missing)), "the driver cannot open", missing);
            expectError(cluster.attempt("start", Cluster.on("sim:efa")), "a simulation cannot reach");
            expectError(
                    cluster.attempt(
                            "start",
                            Cluster.on(
                                    "java:efa",
                                    "spark.authenticate=true",
                                    "spark.authenticate.secret=" + UUID.randomUUID(),
                                    "spark.network.crypto.enabled=true")),
                    "spark.network.crypto.enabled is on");
            expectError(cluster.attempt("start", Cluster.on("java:efa", "spark.plugins=")), "in spark.plugins");
            cluster.run("start", Cluster.on("java:efa", "spark.master=local[2]"));
            Report local = show("small without a cluster", cluster.run("small"));
            expect(local.text("result").equals("true"), "the right result", local);
            cluster.run("stop");
            cluster.run(
                    "start",
                    Cluster.on(
                            missing,
                            "spark.ofi4j.openOnDriver=false",
                            "spark.scheduler.minRegisteredResourcesRatio=0"));
            expectError(cluster.attempt("small"), "because executor", missing);
        }
    }

    /** Runs the jobs whose results are not known yet on Spark's own shuffle. */
    private void learn(List<String> some, List<String> more) throws IOException {
        List<String> unknown = Stream.concat(some.stream(), more.stream())
                .filter(job -> !expected.containsKey(job))
                .toList();
        if (!unknown.isEmpty()) {
            try (Cluster cluster = new Cluster("own", Cluster.RELEASE, Jar.NONE, JVM_OPTIONS)) {
                cluster.run("start");
                for (String job : unknown) {
                    expected.put(
                            job, show(job + " on Spark's own", cluster.run(job)).text("result"));
                }
            }
        }
    }

    private void runShortJobs(Cluster cluster, boolean inBatches) {
        for (String job : SHORT_JOBS) {
            Report report = run(cluster, job);
            if (job.equals("batches")) {
                expect(inBatches == (report.number("remoteBlocks") < 200), "batches: " + inBatches, report);
            }
        }
    }

    private Report run(Cluster cluster, String job) {
        return run(cluster, job, String.valueOf(expected.get(job)));
    }

    /** The job has the result, and each remote byte that Spark has counted came through the transport. */
    private static Report run(Cluster cluster, String job, String result) {
        long before = cluster.run("gauges").number("fetchedBytes");
        Report report = cluster.run(job);
        report.set("fetchedBytes", cluster.run("gauges").number("fetchedBytes") - before);
        show(job, report);
        expect(report.text("result").equals(result), "the result " + result, report);
        expect(report.number("fetchFailures") == 0 && report.number("remoteBytes") > 0, "remote fetches", report);
        long counted = report.number("remoteBytes") + Long.BYTES * report.number("remoteBlocks");
        expect(report.number("fetchedBytes") == counted, "all remote bytes by RDMA", report);
        return report;
    }

    private static void survive(Cluster cluster, String job) {
        Report report = show(job, cluster.run(job));
        expect(report.text("result").equals("true"), "the right result", report);
        expect(report.number("fetchFailures") == 0, "no fetch failure", report);
        cluster.run("gauges");
    }

    private static void recover(Cluster cluster, String job, String argument, String reason) {
        Report report = show(job + " " + argument, cluster.run(job, argument));
        expect(report.text("result").equals("true"), "the right result", report);
        String failure = report.text("remoteFailure");
        expect(!failure.isEmpty() && failure.contains(reason), "a remote fetch failure " + reason, report);
        cluster.run("gauges");
    }

    private static Report expectCap(Cluster cluster, long mebibytes) {
        Report gauges = show("gauges", cluster.run("gauges"));
        long registered = gauges.number("max.registeredBytes");
        expect(registered > 0 && registered <= mebibytes << 20, "at most " + mebibytes + " MiB registered", gauges);
        return gauges;
    }

    private static void expectError(Report report, String... parts) {
        String error = report.text("error");
        System.out.println("  refused: " + error.lines().findFirst().orElse(""));
        for (String part : parts) {
            expect(error.contains(part), "an error with \"" + part + "\"", report);
        }
    }

    private static Report show(String step, Report report) {
        System.out.println("  " + step + ": " + report);
        return report;
    }

    private static void expect(boolean condition, String what, Report report) {
        if (!condition) {
            throw new AssertionError("expected " + what + ", but got " + report);
        }
    }
}
