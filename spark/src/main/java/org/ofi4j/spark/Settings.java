package org.ofi4j.spark;

import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.network.util.MapConfigProvider;
import org.apache.spark.network.util.TransportConf;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;
import org.ofi4j.Feature;
import org.ofi4j.spark.transport.Transport;
import scala.Tuple2;

/** The application's settings, checked. Threads: it is immutable. */
final class Settings {
    static final String TARGET = "spark.ofi4j.target";
    static final String MEMORY = "spark.ofi4j.maxRegisteredMemory";
    static final String DISK_THREADS = "spark.ofi4j.diskThreads";
    static final String OPEN_ON_DRIVER = "spark.ofi4j.openOnDriver";

    private static final List<String> KEYS = List.of(TARGET, MEMORY, DISK_THREADS, OPEN_ON_DRIVER);
    private static final List<String> ENCRYPTION = List.of(
            "spark.network.crypto.enabled",
            "spark.authenticate.enableSaslEncryption",
            "spark.network.sasl.serverAlwaysEncrypt",
            "spark.ssl.rpc.enabled");
    private static final long MAX_MEMORY_BYTES = 64L << 30;
    private static final int MAX_DISK_THREADS = 1024;

    final long memoryBytes;
    final int diskThreads;
    final boolean opensOnDriver;
    /** Spark's own settings for fetches, whose timeout and retries hold here too. */
    final TransportConf fetches;

    private final String target;

    private Settings(SparkConf conf) {
        Map<String, String> all = new HashMap<>();
        for (Tuple2<String, String> entry : conf.getAll()) {
            String key = entry._1();
            require(
                    !key.startsWith("spark.ofi4j.") || KEYS.contains(key),
                    key + " is unknown. The settings are " + String.join(", ", KEYS));
            all.put(key, entry._2());
        }
        for (String key : ENCRYPTION) {
            require(
                    !conf.getBoolean(key, false),
                    key + " is on, but ofi4j's shuffle cannot encrypt its traffic. Turn that off, or use Spark's own"
                            + " shuffle. spark.io.encryption.enabled does work");
        }
        requireBothParts(conf);
        target = conf.get(TARGET, "native:efa");
        memoryBytes = conf.getSizeAsBytes(MEMORY, "256m");
        require(
                memoryBytes >= Transport.MIN_MEMORY_BYTES && memoryBytes <= MAX_MEMORY_BYTES,
                MEMORY + " must be from 16m to 64g, not " + memoryBytes + " bytes");
        diskThreads = conf.getInt(DISK_THREADS, 8);
        require(
                diskThreads >= 1 && diskThreads <= MAX_DISK_THREADS,
                DISK_THREADS + " must be from 1 to " + MAX_DISK_THREADS + ", not " + diskThreads);
        opensOnDriver = conf.getBoolean(OPEN_ON_DRIVER, true);
        fetches = new TransportConf("shuffle", new MapConfigProvider(all));
        require(
                fetches.connectionTimeoutMs() > 0,
                "spark.shuffle.io.connectionTimeout must be 1s or more, or a frozen executor would hold up its peers");
    }

    /** It throws an {@link IllegalArgumentException} for a setting that the shuffle cannot honour. */
    static Settings check(SparkConf conf) {
        return new Settings(conf);
    }

    /** Either part alone would leave the shuffle to Spark's transport, or fail only at the first fetch. */
    private static void requireBothParts(SparkConf conf) {
        String manager = FabricShuffleManager.class.getName();
        require(
                conf.get("spark.shuffle.manager", "").trim().equals(manager),
                "ofi4j's plugin needs spark.shuffle.manager=" + manager);
        String plugin = FabricPlugin.class.getName();
        String plugins = conf.get("spark.plugins", "") + "," + conf.get("spark.plugins.defaultList", "");
        require(
                List.of(plugins.trim().split("\\s*,\\s*")).contains(plugin),
                "ofi4j's shuffle manager needs " + plugin + " in spark.plugins");
    }

    Duration timeout() {
        return Duration.ofMillis(fetches.connectionTimeoutMs());
    }

    /** Opens the target for one process, and checks that it can carry the shuffle. */
    Domain open(String host, String executorId) {
        String own = target.replace("{executor}", executorId.matches("\\d+") ? executorId : "0");
        if (own.contains("{host}")) {
            own = own.replace("{host}", addressOf(host));
        }
        Domain domain = Domain.open(own, new DomainOptions().transmitTimeout(timeout()));
        try {
            require(!domain.capabilities().has(Feature.SIMULATED), "a simulation cannot reach other processes");
            Transport.requireReads(domain);
            return domain;
        } catch (RuntimeException e) {
            domain.close();
            throw e;
        }
    }

    String cannotOpen(String who, Throwable cause) {
        return who + " cannot open " + TARGET + "=" + target + ": " + cause.getMessage();
    }

    private static String addressOf(String host) {
        try {
            return InetAddress.getByName(host).getHostAddress();
        } catch (UnknownHostException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void require(boolean condition, String complaint) {
        if (!condition) {
            throw new IllegalArgumentException(complaint);
        }
    }
}
