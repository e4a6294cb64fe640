package org.ofi4j.bridge;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.ofi4j.Guard;

class QuirkTest {
    private static final Path ROOT = Path.of(System.getProperty("ofi4j.root"));

    private static Release release(String name) {
        return Release.of(name, 1, 0);
    }

    private static Set<Guard> guards(Fabric fabric, String name) {
        return Arrays.stream(Quirk.values())
                .filter(quirk -> quirk.affects(fabric, release(name)))
                .flatMap(quirk -> quirk.guard().stream())
                .collect(Collectors.toSet());
    }

    @ParameterizedTest
    @CsvSource({
        "2.6.0,        2, 6, libfabric 2.6.0,        true",
        "2.3.0,        2, 3, libfabric 2.3.0,        false",
        "2.1.0amzn3.0, 2, 1, libfabric 2.1.0amzn3.0, false",
        "2.7.0a1,      2, 6, libfabric 2.7.0a1,      false",
        "2.6.0,        2, 9, libfabric 2.9,          false",
        "'',           3, 0, libfabric 3.0,          false"
    })
    void onlyTheVeryReleasesThatRunAreTested(String name, int major, int minor, String shown, boolean tested) {
        Release release = Release.of(name, major, minor);

        assertThat(release).hasToString(shown);
        assertThat(release.isTested()).isEqualTo(tested);
    }

    @ParameterizedTest
    @EnumSource
    void anUntestedReleaseKeepsEveryGuard(Fabric fabric) {
        for (String untested : List.of("2.2.0", "2.6.1", "2.7.0a1", "3.0.0")) {
            Release.TESTED.forEach(
                    tested -> assertThat(guards(fabric, untested)).containsAll(guards(fabric, tested)));
        }
    }

    @Test
    void aFabricGetsOnlyTheGuardsThatItNeeds() {
        assertThat(guards(Fabric.EFA_DIRECT, "2.6.0")).isEmpty();
        assertThat(guards(Fabric.EFA, "2.7.0")).contains(Guard.DEFER_LOCAL_CLOSE);
    }

    @ParameterizedTest
    @EnumSource
    void theManualSaysWhereEachHolds(Quirk quirk) throws IOException {
        assertThat(Files.readString(ROOT.resolve("docs/bridge.md")))
                .contains("| `" + quirk + "` | " + where(quirk) + " |");
    }

    /** Such as "`efa`, `efa-direct` 2.1 to 2.4; `shm`". */
    private static String where(Quirk quirk) {
        Map<String, List<String>> fabricsByRange = new LinkedHashMap<>();
        for (Fabric fabric : Fabric.values()) {
            List<String> tested = Stream.concat(Stream.of("1.17.0"), Release.TESTED.stream())
                    .filter(name -> !fabric.isEfa() || !Quirk.TOO_OLD_FOR_EFA.affects(fabric, release(name)))
                    .toList();
            List<String> affected = tested.stream()
                    .filter(name -> quirk.affects(fabric, release(name)))
                    .map(name -> name.replaceFirst("\\.\\d+$", ""))
                    .toList();
            if (!affected.isEmpty()) {
                String last = affected.size() > 1 ? " to " + affected.get(affected.size() - 1) : "";
                String range = affected.size() == tested.size() ? "" : " " + affected.get(0) + last;
                fabricsByRange.computeIfAbsent(range, key -> new ArrayList<>()).add("`" + fabric.label + "`");
            }
        }
        return fabricsByRange.entrySet().stream()
                .map(entry -> String.join(", ", entry.getValue()) + entry.getKey())
                .collect(Collectors.joining("; "));
    }

    @Test
    void eachKnownDeviationNamesARowOfTheTable() throws IOException {
        String file =
                Files.readString(ROOT.resolve("conformance/src/main/resources/org/ofi4j/conformance/deviations.json"));
        List<String> named = Pattern.compile("\"quirk\": \"(.*?)\"")
                .matcher(file)
                .results()
                .map(found -> found.group(1))
                .toList();

        assertThat(named).hasSize(file.split("\"rule\"").length - 1);
        assertThat(Arrays.stream(Quirk.values()).map(Quirk::name)).containsAll(named);
    }

    @Test
    void aStartTakesNoGpuAndAllowsTheHintUnlessTheUserSaysOtherwise() {
        StartSettings start =
                new StartSettings(EnumSet.noneOf(Quirk.class), false, false, false, false, Optional.empty());

        assertThat(start.variables(Map.of()).split(" "))
                .contains("FI_HMEM=system", "FI_EFA_ENABLE_HIGH_PPS=1", "FI_EFA_USE_HW_CNTR=0");
        assertThat(start.variables(Map.of("FI_HMEM", "cuda", "FI_EFA_ENABLE_SHM_TRANSFER", "1")))
                .doesNotContain("FI_HMEM")
                .contains("FI_EFA_ENABLE_SHM_TRANSFER=0");
    }
}
