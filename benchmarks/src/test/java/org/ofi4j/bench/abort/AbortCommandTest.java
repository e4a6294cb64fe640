package org.ofi4j.bench.abort;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ofi4j.bench.Cli;

@Timeout(120)
class AbortCommandTest {
    private final Cli cli = new Cli();

    /** The simulation's outcomes follow from its seed, so each of these is sure to abort something. */
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "sim:efa                                                         | 600 | ECANCELED/4127",
                "sim:efa --op read --order random --teardown endpoints           | 600 | ECANCELED/4127",
                "sim:efa,rdma=none --op writedata --close target --size 100K     | 600 | EINVAL/7",
                "sim:efa-direct --op read --close target --size 200K             | 600 | EINVAL/7",
                "sim:efa-direct --op writedata --high-pps --endpoints 3          | 600 | EINVAL/5",
                "sim:efa-direct --mode send --teardown endpoints                 | 600 | EINVAL/5",
                "sim:efa --mode send --size 100K --endpoints 2                   | 600 | ECANCELED/4127",
                "sim:efa --mode tagged --ops-per-region 2                        | 1200 | ECANCELED/4127"
            })
    void countsEachOperationOnceAndNamesTheError(String arguments, int posted, String error) throws IOException {
        // A device has at most 256 requests unanswered, so some operations have not started at the close.
        JsonNode row = rowOf(arguments, 300);

        assertThat(row.get("posted").asInt()).isEqualTo(posted);
        assertThat(row.get("errors").fieldNames()).toIterable().containsExactly(error);
        assertThat(row.get("succeeded").asInt() + row.get("errors").get(error).asInt())
                .isEqualTo(posted);
        assertThat(row.get("drain_us").asDouble()).isPositive();
    }

    @ParameterizedTest
    @CsvSource({"sim:efa --op read", "sim:efa-direct --op writedata --endpoints 2"})
    void aPartialCloseSparesTheOtherRegionOverTheSameBytes(String arguments) throws IOException {
        JsonNode row = rowOf(arguments + " --mode partial", 300);

        assertThat(row.get("posted").asInt()).isEqualTo(1200);
        assertThat(row.get("succeeded").asInt()).isBetween(600, 1199);
    }

    @Test
    void saysWhenAGuardDefersTheClose() {
        int exitCode = cli.run("mr-abort --on sim:efa,profile=2.6 --regions 40 --rounds 1");

        assertThat(exitCode).as(cli.err.toString()).isZero();
        assertThat(cli.out.toString()).contains("a guard").containsPattern("4096 +40 +0 .* none");
    }

    @Test
    void runsTheMostRegionsBetweenTwoProcesses() throws IOException {
        JsonNode rows = cli.rows("mr-abort --on java:efa --close target --size 64,1K --rounds 1 --verify");

        assertThat(rows).extracting(row -> row.get("size").asInt()).containsExactly(64, 1024);
        assertThat(rows).allMatch(row -> row.get("posted").asInt() == 8192);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "sim:efa --mode stop                           | --mode must be one of",
                "sim:efa --regions 8193                        | --regions must be from 1 to 8192",
                "sim:efa --ops-per-region 17                   | at most 131072 operations",
                "sim:efa --mode send --close target            | no close aborts a posted receive",
                "sim:efa --mode partial --close target         | closes the initiator's regions",
                "sim:efa --mode tagged --op read               | --op belongs",
                "sim:efa --op read --high-pps                  | a hint for writes",
                "sim:efa --size 0                              | --size",
                "sim:efa --size 1M --verify                    | at most 1G in all",
                "sim:efa-direct --mode tagged                  | TAGGED",
                "sim:efa-direct --mode send --size 1M          | to 8928",
                "sim:efa-direct,rdma=none                      | RMA"
            })
    void aWrongCallNamesItsCause(String arguments, String cause) {
        int exitCode = cli.run("mr-abort --on " + arguments);

        assertThat(exitCode).isEqualTo(2);
        assertThat(cli.err.toString()).contains(cause);
    }

    private JsonNode rowOf(String arguments) throws IOException {
        return rowOf(arguments, 40);
    }

    private JsonNode rowOf(String arguments, int regions) throws IOException {
        return cli.rows("mr-abort --regions " + regions + " --rounds 2 --verify --on " + arguments)
                .get(0);
    }
}
