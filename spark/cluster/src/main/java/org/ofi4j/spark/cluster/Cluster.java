package org.ofi4j.spark.cluster;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.deploy.SparkSubmit;
import org.apache.spark.launcher.JavaModuleOptions;
import org.ofi4j.harness.ChildCommand;
import org.ofi4j.harness.ChildProcess;

/** A driver in a child JVM, with two executors of one core each, all on loopback. Threads: one. */
final class Cluster implements AutoCloseable {
    /** scripts/spark.sh has put the shuffle's jar here, and a folder of jars for each release. */
    private static final Path FOLDER = Path.of(System.getProperty("ofi4j.spark.folder"));

    private static final Path JAR = FOLDER.resolve("ofi4j-spark.jar");
    private static final Duration TIMEOUT = Duration.ofMinutes(10);

    /** The one that the jar is compiled against, written {@code SPARK_SCALA}. */
    static final String RELEASE = System.getProperty("ofi4j.spark.release");

    private static final List<String> COMMON = List.of(
            "spark.driver.host=127.0.0.1",
            "spark.driver.bindAddress=127.0.0.1",
            "spark.ui.enabled=false",
            "spark.master.rest.enabled=false",
            "spark.shuffle.readHostLocalDisk=false",
            "spark.locality.wait=0",
            "spark.cores.max=2",
            "spark.scheduler.minRegisteredResourcesRatio=1",
            "spark.serializer=org.apache.spark.serializer.KryoSerializer",
            "spark.metrics.conf.executor.sink.jmx.class=org.apache.spark.metrics.sink.JmxSink");

    /** How Spark gets the shuffle's jar. */
    enum Jar {
        NONE,
        SPARK_JARS,
        CLASS_PATH
    }

    private final Path home;
    private final ChildProcess driver;

    /** Starts the driver's JVM. The logs stay in a folder of this name. */
    Cluster(String name, String release, Jar jar, String jvmOptions) throws IOException {
        home = FOLDER.resolve("runs").resolve(name.replaceAll("[^\\w.-]", "-"));
        delete(home);
        Files.createDirectories(home.resolve("local"));
        Files.createSymbolicLink(home.resolve("jars"), FOLDER.resolve(release));
        Files.createFile(home.resolve("RELEASE"));
        Files.writeString(Files.createDirectory(home.resolve("conf")).resolve("log4j2.properties"), """
                rootLogger.level = warn
                rootLogger.appenderRef.console.ref = console
                appender.console.type = Console
                appender.console.name = console
                appender.console.target = SYSTEM_ERR
                appender.console.layout.type = PatternLayout
                appender.console.layout.pattern = %d{HH:mm:ss.SSS} %p %c{1}: %m%n%ex
                """);
        List<String> arguments = new ArrayList<>(List.of("--master", "local-cluster[2,1,1024]"));
        COMMON.forEach(setting -> arguments.addAll(List.of("--conf", setting)));
        arguments.addAll(List.of("--conf", "spark.executor.extraJavaOptions=" + jvmOptions));
        String classPath = home.resolve("conf") + ":" + home.resolve("jars/*") + ":" + jarOf(ChildProcess.class);
        if (jar == Jar.SPARK_JARS) {
            arguments.addAll(List.of("--conf", "spark.jars=" + JAR.toUri()));
        } else if (jar == Jar.CLASS_PATH) {
            arguments.addAll(List.of("--conf", "spark.executor.extraClassPath=" + JAR));
            classPath += ":" + JAR;
        }
        arguments.addAll(List.of("--class", Driver.class.getName(), jarOf(Driver.class)));
        driver = ChildCommand.java(SparkSubmit.class, arguments.toArray())
                .name("the driver in " + home)
                .classPath(classPath)
                .options(JavaModuleOptions.defaultModuleOptions().split(" "))
                .options("-Xmx1g", "-da", "-ea:org.ofi4j...")
                .directory(home)
                .environment(Map.of(
                        "SPARK_HOME", home.toString(),
                        "SPARK_CONF_DIR", home.resolve("conf").toString(),
                        "SPARK_LOCAL_DIRS", home.resolve("local").toString(),
                        "SPARK_SCALA_VERSION", release.substring(release.indexOf('_') + 1),
                        "SPARK_LOCAL_IP", "127.0.0.1",
                        "SPARK_LOCAL_HOSTNAME", "127.0.0.1"))
                .start();
    }

    /** The settings that turn the shuffle on, and further ones. */
    static List<String> on(String target, String... more) {
        List<String> settings = new ArrayList<>(List.of(
                "spark.shuffle.manager=org.ofi4j.spark.FabricShuffleManager",
                "spark.plugins=org.ofi4j.spark.FabricPlugin",
                "spark.ofi4j.target=" + target));
        settings.addAll(List.of(more));
        return settings;
    }

    /** Runs one of the {@link Driver}'s steps, and throws if that fails. */
    Report run(String step, Object... arguments) {
        Report report = attempt(step, arguments);
        if (!report.text("error").isEmpty()) {
            throw new AssertionError(step + " failed: " + report.text("error"));
        }
        return report;
    }

    /** Runs a step. If that fails, the report has the field {@code error}. */
    Report attempt(String step, Object... arguments) {
        driver.send(step, arguments);
        return new Report(driver.receive(TIMEOUT).fields());
    }

    @Override
    public void close() throws IOException {
        try (driver) {
            run("stop");
        } finally {
            Files.writeString(home.resolve("driver.log"), driver.output());
            delete(home.resolve("local"));
        }
    }

    private static String jarOf(Class<?> type) {
        var location = type.getProtectionDomain().getCodeSource().getLocation();
        return Path.of(URI.create(location.toString())).toString();
    }

    private static void delete(Path folder) throws IOException {
        if (Files.exists(folder)) {
            try (Stream<Path> files = Files.walk(folder)) {
                files.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
            } catch (UncheckedIOException e) {
                delete(folder); // An executor was still deleting its own files.
            }
        }
    }
}
