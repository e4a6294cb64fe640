package examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;
import org.ofi4j.junit.Fabric;
import org.ofi4j.junit.FabricTest;

/** Runs each example, and checks what it prints. */
@Timeout(120)
class ExamplesTest {
    @FabricTest(
            on = {"java:efa", "java:efa-direct", "sim:efa", "soft:efa", "native:tcp,guards=partial"},
            profiles = "full")
    void hello(Fabric fabric) throws Throwable {
        assertThat(outputOf(() -> Hello.main(new String[] {fabric.target()}))).containsExactly("hello, world");
    }

    @Test
    void helloFitsIn25LinesAndTheManualShowsIt() throws Exception {
        String source = Files.readString(Path.of("src/main/java/examples/Hello.java"));
        assertThat(source.lines()).hasSizeLessThanOrEqualTo(25);
        assertThat(Files.readString(Path.of("../getting-started.md"))).contains(source);
    }

    @FabricTest(
            on = {"java:efa-direct", "java:efa", "sim:efa-direct", "soft:efa-direct", "soft:efa"},
            profiles = "full")
    void cacheBlocks(Fabric fabric) throws Throwable {
        assertThat(outputOf(() -> CacheBlocks.main(new String[] {fabric.target() + ",devices=4"})))
                .containsExactly(
                        "request 2 has stopped, so its blocks are free", "request 1 has landed: block 1 holds 42");
    }

    @FabricTest(
            on = {"java:efa", "java:efa,rdma=none", "soft:efa", "soft:efa-direct", "native:tcp,guards=partial"},
            profiles = "full")
    void fileServer(Fabric fabric, @TempDir Path folder) throws Throwable {
        byte[] content = new byte[2_500_000];
        new SplittableRandom(1).nextBytes(content);
        CRC32 sum = new CRC32();
        sum.update(content);
        String file = Files.write(folder.resolve("served"), content).toString();
        assertThat(outputOf(() -> FileServer.main(new String[] {file, fabric.target()})))
                .containsExactly(String.format("read 2500000 bytes, CRC-32 %08x", sum.getValue()));
    }

    @FabricTest(
            on = {"java:efa", "java:efa-direct", "soft:efa", "soft:efa-direct", "native:tcp,guards=partial"},
            profiles = "full")
    void nettyServer(Fabric fabric) throws Throwable {
        assertThat(outputOf(() -> NettyServer.main(new String[] {fabric.target()})))
                .containsExactly("echo: one", "echo: two", "echo: three");
    }

    @Test
    void someSeedsFindTheRaceAndEachReplays() {
        TestExecutionSummary all = runRacy(Map.of());
        assertThat(all.getTestsSucceededCount()).isPositive();
        assertThat(all.getFailures()).isNotEmpty().allSatisfy(failure -> {
            String message = failure.getException().getMessage();
            assertThat(message).containsPattern("expected: <\\d+> but was: <\\d+>");
            String target = find(FabricTest.ONLY + "=(\\S+)", message).group(1);
            assertThat(runRacy(Map.of(FabricTest.ONLY, target)).getFailures())
                    .singleElement()
                    .satisfies(again -> assertThat(again.getException()).hasMessage(message));
        });
    }

    private static TestExecutionSummary runRacy(Map<String, String> parameters) {
        SummaryGeneratingListener listener = new SummaryGeneratingListener();
        System.setProperty("racy", "true");
        try {
            LauncherFactory.create()
                    .execute(
                            LauncherDiscoveryRequestBuilder.request()
                                    .selectors(selectClass(RaceTest.class))
                                    .filters(EngineFilter.includeEngines("junit-jupiter"))
                                    .configurationParameters(parameters)
                                    .build(),
                            listener);
        } finally {
            System.clearProperty("racy");
        }
        return listener.getSummary();
    }

    private static Matcher find(String pattern, String text) {
        Matcher matcher = Pattern.compile(pattern).matcher(text);
        assertThat(matcher.find()).as("%s in %s", pattern, text).isTrue();
        return matcher;
    }

    private static List<String> outputOf(Executable example) throws Throwable {
        PrintStream console = System.out;
        ByteArrayOutputStream output = new ByteArrayOutputStream();
        System.setOut(new PrintStream(output, true, UTF_8));
        try {
            example.execute();
        } finally {
            System.setOut(console);
        }
        return output.toString(UTF_8).lines().toList();
    }
}
