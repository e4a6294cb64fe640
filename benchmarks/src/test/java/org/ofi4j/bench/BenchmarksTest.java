package org.ofi4j.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(300)
class BenchmarksTest {
    private static final String BRIEF = " --seconds 0.005 --warm-up 0";

    private final Cli cli = new Cli();

    @Test
    void startsItsSecondPartyAndWritesARowForEachSize() throws IOException {
        JsonNode rows = cli.rows("pingpong --on java:efa --size 0,64,1M --blocking --verify" + BRIEF);

        assertThat(rows).extracting(row -> row.get("size").asLong()).containsExactly(0L, 64L, 1L << 20);
        assertThat(rows).allSatisfy(row -> {
            assertThat(row.get("target").asText()).isEqualTo("java:efa");
            assertThat(row.get("latency_p99_us").asDouble())
                    .isPositive()
                    .isBetween(
                            row.get("latency_us").asDouble(),
                            row.get("latency_p999_us").asDouble());
            assertThat(row.get("allocated_bytes_per_op").isNumber()).isTrue();
        });
        assertThat(rows.get(1).get("mb_per_s").asDouble())
                .isCloseTo(rows.get(1).get("messages_per_s").asDouble() * 64 / 1e6, withinPercentage(0.1));
        assertThat(ProcessHandle.current().children()).noneMatch(ProcessHandle::isAlive);
    }

    /** The simulation shuffles, and notices a buffer that is reused too early. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "pingpong --on sim:efa-direct --size 3,8K",
                "rate --on sim:efa --size 0,3,20K --window 8",
                "rate --on sim:efa-direct --size 64 --more",
                "rma-bw --on sim:efa-direct --size 3,20K --window 8 --endpoints 2 --high-pps",
                "rma-bw --on sim:efa-direct --size 64 --op read --window 8 --post-list 3",
                "rma-bw --on sim:efa-direct --size 64 --op writedata --window 8 --endpoints 3 --solicited",
                "rma-bw --on sim:efa --size 64 --op writedata --window 8 --endpoints 3 --post-list 8",
                "rma-bw --on sim:efa,rdma=none --size 20K --window 4"
            })
    void everyByteArrives(String call) throws IOException {
        assertThat(cli.rows(call + " --verify" + BRIEF))
                .isNotEmpty()
                .allMatch(row -> row.get("messages_per_s").asDouble() > 0);
        assertThat(cli.out.toString()).contains("in virtual time");
    }

    @Test
    void aPostListSharesOneDoorbell() throws IOException {
        JsonNode shares = cli.rows("rma-bw --on sim:efa-direct --size 64 --endpoints 3 --post-list 16" + BRIEF)
                .at("/0/per_endpoint");

        assertThat(shares).hasSize(3).allSatisfy(share -> {
            assertThat(share.get("posts_per_doorbell").asDouble()).isEqualTo(16);
            assertThat(share.get("refused_posts").asLong()).isZero();
        });
        assertThat(cli.out.toString()).contains("endpoint 2");
    }

    @Test
    void aFullQueueEndsItsBatchAndStarvesNoEndpoint() throws IOException {
        JsonNode row = cli.rows(
                        "rma-bw --on sim:efa-direct --size 64 --op writedata --endpoints 4 --post-list 5 --depth 7"
                                + BRIEF)
                .get(0);

        assertThat(row.get("per_endpoint")).hasSize(4).allSatisfy(share -> {
            assertThat(share.get("refused_posts").asLong()).isPositive();
            assertThat(share.get("posts_per_doorbell").asDouble()).isLessThan(5);
            // The time is virtual. An endpoint that was served before the others would show four times its share.
            assertThat(share.get("messages_per_s").asDouble())
                    .isLessThan(row.get("messages_per_s").asDouble() / 2);
        });
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "pingpong --on java:efa-direct --size 0,8K            | tcp,ring",
                "rate --on native:tcp,guards=partial --more --window 8 --size 0,100K | shm,socket,ring",
                "rma-bw --on native:shm,guards=partial --window 4 --size 100K        | tcp"
            })
    void takesTurnsWithItsPeers(String call, String peers) throws IOException {
        Cli.assumeNativeBuild();

        assertThat(cli.rows(call + " --versus " + peers + BRIEF)).isNotEmpty().allSatisfy(row -> {
            assertThat(row.get("versus"))
                    .extracting(peer -> peer.get("peer").asText())
                    .containsExactly(peers.split(","));
            assertThat(row.get("versus"))
                    .allSatisfy(peer -> assertThat(peer.get("ratio").asDouble())
                            .isPositive()
                            .isBetween(
                                    peer.get("ratio_min").asDouble(),
                                    peer.get("ratio_max").asDouble()));
        });
        assertThat(ProcessHandle.current().children()).noneMatch(ProcessHandle::isAlive);
    }

    @Test
    void aListeningPartyFollowsTheOptionsOfTheOneThatConnects() throws Exception {
        Cli.Listener listener = cli.listen("rma-bw --on java:efa");

        assertThat(cli.rows("rma-bw --connect " + listener.address()
                                + " --on java:efa,link=tcp --op writedata --endpoints 2 --size 1K --verify" + BRIEF)
                        .at("/0/per_endpoint"))
                .hasSize(2);
        assertThat(listener.exitCode().get()).isZero();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "rate --on java:efa-direct             | rate --on java:efa          | but the other runs ",
                "rate --on java:efa                    | pingpong --on java:efa      | but the other runs ",
                "rma-bw --on java:efa-direct,rdma=none | rma-bw --on java:efa-direct | the second party refuses"
            })
    void bothPartiesRefuseWhatOneCannotDo(String listening, String connecting, String cause) throws Exception {
        Cli.Listener listener = cli.listen(listening);

        assertThat(cli.run(connecting + " --connect " + listener.address())).isEqualTo(2);
        assertThat(listener.exitCode().get()).isEqualTo(2);
        assertThat(cli.err.toString()).contains(cause);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "pingpong --size 64                               | --on",
                "pingpong --on java:nothing                       | unknown target",
                "pingpong --on sim:efa --size 2G                  | not a size",
                "pingpong --on sim:efa --size -1                  | not a size",
                "pingpong --on sim:efa-direct --size 1M           | at most 8928 bytes",
                "pingpong --on sim:efa --rounds 4                 | --rounds must",
                "pingpong --on sim:efa --seconds NaN              | --seconds must",
                "pingpong --on sim:efa --warm-up -1               | --warm-up must",
                "pingpong --on sim:efa --connect 80               | not HOST:PORT",
                "pingpong --on sim:efa --listen 65536             | --listen takes",
                "pingpong --on sim:efa --listen 0                 | lives in one process",
                "pingpong --on sim:efa --listen 0 --size 1        | --size belongs to the side that has --connect",
                "pingpong --on sim:efa --json missing/a.json      | existing folder",
                "pingpong --on sim:efa --versus ring              | virtual time",
                "pingpong --on java:efa --versus udp              | --versus must",
                "pingpong --on java:efa --versus ring --blocking  | the peers poll",
                "pingpong --on java:efa --versus ring --verify    | would do less work",
                "rate --on sim:efa --window 0                     | --window must",
                "rate --on sim:efa --size 1G --verify             | above 1G",
                "rma-bw --on java:efa --versus ring               | only messages",
                "rma-bw --on java:efa --versus tcp --endpoints 2  | on one endpoint",
                "rma-bw --on sim:efa --op swap                    | --op must",
                "rma-bw --on sim:efa --endpoints 0                | --endpoints must",
                "rma-bw --on sim:efa --post-list 65               | above the window of 64",
                "rma-bw --on sim:efa --post-list 9 --depth 8      | above the depth of 8",
                "rma-bw --on sim:efa --op read --high-pps         | a hint for writes",
                "rma-bw --on sim:efa-direct --solicited           | belongs to --op writedata",
                "rma-bw --on sim:efa --op writedata --solicited   | SOLICITED_WRITES, which sim:efa lacks",
                "rma-bw --on sim:efa-direct,rdma=read             | RMA, which sim:efa-direct,rdma=read lacks",
                "peers --rows udp                                 | --rows takes",
                "peers --measures jitter                          | --measures takes",
                "peers --warm-up 61                               | --warm-up must",
                "peers --rows aeron --measures bandwidth          | have no goal"
            })
    void aWrongCallNamesItsCause(String arguments, String cause) {
        assertThat(cli.run(arguments)).isEqualTo(2);
        assertThat(cli.err.toString()).contains(cause);
    }
}
