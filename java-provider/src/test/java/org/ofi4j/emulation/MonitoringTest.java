package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.management.AttributeNotFoundException;
import javax.management.JMException;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServer;
import javax.management.MalformedObjectNameException;
import javax.management.ObjectName;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;
import org.ofi4j.Endpoint;
import org.ofi4j.Region;
import org.ofi4j.Statistic;
import org.ofi4j.WaitCause;
import org.ofi4j.sim.Simulation;

/** What a domain shows to JMX and to the Flight Recorder, and what the manual says of it. */
class MonitoringTest implements CompletionListener {
    private static final MBeanServer SERVER = ManagementFactory.getPlatformMBeanServer();
    private static final List<String> EVENTS =
            List.of("org.ofi4j.Stall", "org.ofi4j.Failure", "org.ofi4j.Registration", "org.ofi4j.Statistic");

    @TempDir
    @SuppressWarnings("NullAway.Init")
    Path folder;

    @Test
    void theBeanHasEachStatisticAndDescribes() throws JMException {
        String target = "java:efa,seed=4711";
        try (Domain domain = Domain.open(target)) {
            Endpoint endpoint = domain.endpoint(domain.completionQueue());
            domain.allocate(28).close();
            endpoint.tryReceive(domain.allocate(100), 0, 64, 9);
            ObjectName name = beansOf(target).iterator().next();

            String[] attributes = Stream.of(SERVER.getMBeanInfo(name).getAttributes())
                    .map(MBeanAttributeInfo::getName)
                    .toArray(String[]::new);
            assertThat(SERVER.getAttributes(name, attributes).asList())
                    .extracting(attribute -> (Long) attribute.getValue())
                    .isEqualTo(
                            Stream.of(Statistic.values()).map(domain::statistic).toList());
            for (String one : List.of("Posts", "OutstandingOperations", "Endpoints", "Regions")) {
                assertThat(SERVER.getAttribute(name, one)).as(one).isEqualTo(1L);
            }
            assertThat(SERVER.getAttribute(name, "RegionBytes")).isEqualTo(100L);
            assertThat((String) SERVER.invoke(name, "describe", null, null))
                    .contains("RECEIVE of 64 bytes, context 9", "waits for a message");
            assertThatThrownBy(() -> SERVER.getAttribute(name, "Bogus")).isInstanceOf(AttributeNotFoundException.class);
        }
        assertThat(beansOf(target)).isEmpty();
    }

    @Test
    void neitherTheBeanNorTheTimerKeepsADroppedDomain() throws InterruptedException {
        String target = "java:efa,seed=4712";
        assertThat(openAndDrop(target)).isEqualTo(1);

        await(() -> {
            System.gc();
            return beansOf(target).isEmpty();
        });
    }

    private static int openAndDrop(String target) {
        Domain domain = Domain.open(target);
        domain.endpoint(domain.completionQueue()).tryReceive(null, 0, 0, 0);
        int beans = beansOf(target).size();
        return beans * domain.outstanding().size();
    }

    @Test
    void anInterruptedThreadGetsADescriptionAndStaysInterrupted() {
        try (Domain domain = Domain.open("java:efa")) {
            Thread.currentThread().interrupt();
            String text = domain.describe();

            assertThat(Thread.interrupted()).isTrue();
            assertThat(text).isEqualTo("java:efa has 0 outstanding operations");
        }
    }

    @Test
    void eventsAreOffUnlessARecordingNamesThem() throws IOException, InterruptedException {
        assertThat(record(List.of())).isEmpty();

        List<RecordedEvent> events = record(EVENTS);
        assertThat(only(events, "Stall"))
                .singleElement()
                .satisfies(stall ->
                        assertThat(stall.getString("description")).contains("context 5", "the peer to post a receive"));
        assertThat(only(events, "Failure")).singleElement().satisfies(failure -> {
            assertThat(failure.getString("error")).isEqualTo("ETIMEDOUT");
            assertThat(failure.getLong("context")).isEqualTo(5);
            assertThat(failure.getString("target")).isEqualTo("sim:efa-direct");
        });
        assertThat(only(events, "Registration"))
                .extracting(event -> event.getLong("size") + " " + event.getBoolean("exported"))
                .containsExactlyInAnyOrder("64 false", "64 true");
        assertThat(only(events, "Statistic"))
                .extracting(event -> event.getString("name") + "=" + event.getLong("value"))
                .contains("POSTS=1", "STALLS=1", "REGION_BYTES=64");
    }

    /** Records a send that stalls and then times out. */
    private List<RecordedEvent> record(List<String> names) throws IOException, InterruptedException {
        Path file = folder.resolve(names.size() + ".jfr");
        try (Recording recording = new Recording();
                Simulation simulation = new Simulation(1)) {
            names.forEach(recording::enable);
            recording.start();
            Domain domain = simulation.open("a", "sim:efa-direct", new DomainOptions());
            CompletionQueue queue = domain.completionQueue();
            Endpoint endpoint = domain.endpoint(queue);
            Region region = domain.allocate(64);
            region.export();
            endpoint.trySend(endpoint.peer(endpoint.address()), region, 0, 64, 5);
            assertThat(queue.await(this, 1, Duration.ofMinutes(2))).isEqualTo(1);
            recording.dump(file);
        }
        return RecordingFile.readAllEvents(file).stream()
                .filter(event ->
                        event.hasField("target") && event.getString("target").startsWith("sim:"))
                .toList();
    }

    @Test
    void theManualHasEachStatisticCauseAndEvent() throws IOException {
        String page = Files.readString(Path.of(System.getProperty("ofi4j.root"), "docs", "diagnostics.md"));
        String statistics = page.substring(page.indexOf("## Statistics"), page.indexOf("## JMX"));

        assertThat(Pattern.compile("\\| `([A-Z_]+)` \\| (.*) \\|")
                        .matcher(statistics)
                        .results()
                        .map(row -> row.group(1) + ": " + row.group(2)))
                .isEqualTo(Stream.of(Statistic.values())
                        .map(statistic -> statistic + ": " + statistic.description())
                        .toList());
        Stream.concat(Stream.of(WaitCause.values()), EVENTS.stream())
                .forEach(name -> assertThat(page).contains("| `" + name + "` |"));
    }

    private static List<RecordedEvent> only(List<RecordedEvent> events, String name) {
        return events.stream()
                .filter(event -> event.getEventType().getName().equals("org.ofi4j." + name))
                .toList();
    }

    private static Set<ObjectName> beansOf(String target) {
        try {
            return SERVER.queryNames(
                    new ObjectName("org.ofi4j:type=Domain,target=" + ObjectName.quote(target) + ",*"), null);
        } catch (MalformedObjectNameException e) {
            throw new AssertionError(e);
        }
    }

    private static void await(BooleanSupplier condition) throws InterruptedException {
        long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
        while (!condition.getAsBoolean()) {
            assertThat(System.nanoTime()).as("the time").isLessThan(deadline);
            TimeUnit.MILLISECONDS.sleep(20);
        }
    }

    @Override
    public void onCompletion(Completion completion) {
        throw new AssertionError("nothing should succeed, but " + completion);
    }

    @Override
    public void onError(Completion completion) {}
}
