package org.ofi4j.spark.cluster;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import org.apache.spark.FetchFailed;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.executor.ShuffleReadMetrics;
import org.apache.spark.network.TransportContext;
import org.apache.spark.network.shuffle.ExternalBlockHandler;
import org.apache.spark.network.util.MapConfigProvider;
import org.apache.spark.network.util.TransportConf;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.jspecify.annotations.Nullable;
import org.ofi4j.harness.ChildMessage;
import org.ofi4j.harness.ParentProcess;

/** The application that a {@link Cluster} submits. It answers each step with a {@link Report}. Threads: Spark's. */
public final class Driver extends SparkListener {
    private @Nullable JavaSparkContext spark;
    private @Nullable TimedReads timedReads;
    private volatile Report report = new Report();

    private Driver() {}

    /** Serves the parent until that ends. */
    public static void main(String[] arguments) {
        ParentProcess.watch();
        ParentProcess.serve(new Driver()::answer);
    }

    private void answer(ChildMessage step) {
        report = new Report();
        try {
            report.set("result", run(step));
            if (spark != null) {
                spark.sc().listenerBus().waitUntilEmpty();
            }
        } catch (Exception | LinkageError e) {
            StringWriter trace = new StringWriter();
            e.printStackTrace(new PrintWriter(trace));
            report.set("error", trace);
        }
        ParentProcess.send("report", report.fields());
    }

    private Object run(ChildMessage step) throws Exception {
        return switch (step.kind()) {
            case "start" -> start(step.fields());
            case "stop" -> stop();
            case "gauges" -> Gauges.read(context(), report);
            case "small" -> Jobs.small(context());
            case "group" -> Jobs.group(context());
            case "reduce" -> Jobs.reduce(context());
            case "sort" -> Jobs.sort(context());
            case "empty" -> Jobs.empty(context());
            case "wide" -> Jobs.wide(context());
            case "huge" -> Jobs.huge(context());
            case "join" -> SqlJobs.skewedJoin(context());
            case "batches" -> SqlJobs.coalescedAggregate(context());
            case "signal" -> FaultJobs.signalExecutor(context(), step.field(0));
            case "damage" -> FaultJobs.damageFile(context(), step.field(0));
            case "abandon" -> FaultJobs.abandonReads(context());
            case "remove" -> FaultJobs.removeExecutor(context());
            case "outsider" -> Outsider.fetch(context(), report);
            case "write" -> {
                timedReads = new TimedReads(context(), Long.parseLong(step.field(0)), Integer.parseInt(step.field(1)));
                yield true;
            }
            case "read" -> requireNonNull(timedReads).readNanos();
            default -> throw new IllegalArgumentException("there is no step " + step.kind());
        };
    }

    private JavaSparkContext context() {
        return requireNonNull(spark, "no context has started");
    }

    private boolean start(List<String> settings) throws IOException {
        SparkConf conf = new SparkConf();
        for (String setting : settings) {
            String[] parts = setting.split("=", 2);
            conf.set(parts[0], parts[1]);
        }
        if (conf.getBoolean("spark.shuffle.service.enabled", false)) {
            conf.set("spark.shuffle.service.port", Integer.toString(startShuffleService()));
        }
        spark = new JavaSparkContext(conf);
        spark.sc().addSparkListener(this);
        return true;
    }

    /** A local cluster has none, and Spark's own launcher for it would listen on every interface. */
    private static int startShuffleService() throws IOException {
        TransportConf conf = new TransportConf("shuffle", MapConfigProvider.EMPTY);
        return new TransportContext(conf, new ExternalBlockHandler(conf, null))
                .createServer("127.0.0.1", 0, List.of())
                .getPort();
    }

    private boolean stop() {
        if (spark != null) {
            spark.stop();
            spark = null;
        }
        return true;
    }

    @Override
    public void onTaskEnd(SparkListenerTaskEnd end) {
        if (end.reason() instanceof FetchFailed failure) {
            report.add("fetchFailures", 1);
            if (failure.bmAddress() != null
                    && !failure.bmAddress().executorId().equals(end.taskInfo().executorId())) {
                report.set(
                        "remoteFailure",
                        failure.message().replaceAll("\\n\\t.*", "").replace('\n', ' '));
            }
        }
        if (end.taskMetrics() != null) {
            ShuffleReadMetrics read = end.taskMetrics().shuffleReadMetrics();
            report.add("remoteBytes", read.remoteBytesRead());
            report.add("remoteBlocks", read.remoteBlocksFetched());
            report.add("bytesToDisk", read.remoteBytesReadToDisk());
            report.add("fetchWaitMillis", read.fetchWaitTime());
        }
    }
}
