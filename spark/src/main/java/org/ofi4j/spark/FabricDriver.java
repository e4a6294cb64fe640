package org.ofi4j.spark;

import static java.util.Objects.requireNonNull;

import java.security.SecureRandom;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;
import org.apache.spark.scheduler.SparkListenerJobEnd;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.jspecify.annotations.Nullable;
import org.ofi4j.spark.transport.Transport;
import org.slf4j.LoggerFactory;

/**
 * The driver's part of the plugin: it keeps the application's secret and the executors' addresses. Both travel only in
 * Spark's own calls, which {@code spark.authenticate} guards. The secret appears in no setting and no log.
 *
 * <p>A call is an array that begins with its name. It holds only the JDK's types, because Spark reads it with a class
 * loader that may not see {@code spark.jars}. Threads: any.
 */
final class FabricDriver extends SparkListener implements DriverPlugin {
    /** The answer is the secret. */
    static final String GET_SECRET = "secret";

    /** The executor's id and its address follow. */
    static final String OPENED = "opened";

    /** The reason follows. */
    static final String CANNOT_OPEN = "cannot open";

    /** The answer maps the id of each live executor to its address. */
    static final String GET_ADDRESSES = "addresses";

    private final byte[] secret = new byte[Transport.SECRET_BYTES];
    private final Map<String, byte[]> addresses = new ConcurrentHashMap<>();
    private final Set<Integer> jobs = ConcurrentHashMap.newKeySet();
    private volatile @Nullable SparkContext spark;
    private volatile boolean hasOpened;
    private volatile @Nullable String failure;

    @Override
    public Map<String, String> init(SparkContext context, PluginContext plugin) {
        Settings settings = Settings.check(plugin.conf());
        if (settings.opensOnDriver) {
            try {
                settings.open(plugin.hostname(), plugin.executorID()).close();
            } catch (RuntimeException e) {
                throw new IllegalStateException(
                        settings.cannotOpen("the driver", e) + ". If only the executors have adapters, set "
                                + Settings.OPEN_ON_DRIVER + "=false",
                        e);
            }
        }
        new SecureRandom().nextBytes(secret);
        spark = context;
        context.addSparkListener(this);
        return Map.of();
    }

    @Override
    public Object receive(Object message) {
        Object[] call = (Object[]) message;
        switch ((String) call[0]) {
            case GET_SECRET -> {
                return secret.clone();
            }
            case GET_ADDRESSES -> {
                return new HashMap<>(addresses);
            }
            case OPENED -> {
                addresses.put((String) call[1], (byte[]) call[2]);
                hasOpened = true;
            }
            case CANNOT_OPEN -> onCannotOpen((String) call[1]);
            default -> throw new IllegalArgumentException("an executor has another release of ofi4j: " + call[0]);
        }
        return true;
    }

    /** Such an executor exits. If it is the first, Spark would only start others, and the jobs would wait for them. */
    private void onCannotOpen(String reason) {
        LoggerFactory.getLogger(FabricPlugin.class).error(reason);
        if (!hasOpened) {
            failure = reason;
            jobs.forEach(this::cancelIfFailed);
        }
    }

    @Override
    public void onJobStart(SparkListenerJobStart start) {
        jobs.add(start.jobId());
        cancelIfFailed(start.jobId());
    }

    @Override
    public void onJobEnd(SparkListenerJobEnd end) {
        jobs.remove(end.jobId());
    }

    @Override
    public void onExecutorRemoved(SparkListenerExecutorRemoved removed) {
        addresses.remove(removed.executorId());
    }

    private void cancelIfFailed(int job) {
        String reason = failure;
        if (reason != null) {
            requireNonNull(spark).cancelJob(job, "because " + reason);
        }
    }
}
