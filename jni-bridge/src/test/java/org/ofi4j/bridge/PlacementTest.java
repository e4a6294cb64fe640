package org.ofi4j.bridge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ofi4j.Adapter;
import org.ofi4j.Domain;
import org.ofi4j.internal.Log;
import org.ofi4j.internal.placement.Placement;
import org.ofi4j.spi.Target;

class PlacementTest {
    @TempDir
    Path sysfs;

    /** Nodes 0 and 2 have adapters, and node 5 is nearer to 2. Adapters a and b share a switch with a GPU. */
    @BeforeEach
    void makeHost() throws IOException {
        write("devices/system/node/node0/distance", "10 21 32");
        write("devices/system/node/node2/distance", "21 10 12");
        write("devices/system/node/node5/distance", "32 12 10");
        write("devices/system/node/online", "0,2,5");
        link("class/infiniband/a/device", pci("pci0000:44/0000:44:00.0/0000:45:00.0/0000:4f:00.0", 0));
        link("class/infiniband/b/device", pci("pci0000:44/0000:44:00.0/0000:45:00.0/0000:50:00.0", 0));
        link("class/infiniband/c/device", pci("pci0000:44/0000:44:01.0/0000:60:00.0", 0));
        link("class/infiniband/d/device", pci("pci0000:a0/0000:a0:1b.0", 2));
        link("class/infiniband/e/device", pci("pci0000:b0/0000:b0:1b.0", -1));
        pci("pci0000:44/0000:44:00.0/0000:45:00.0/0000:5a:00.0", 0);
        pci("pci0000:44/0000:44:02.0", 0);
        pci("pci0000:c0/0000:c0:00.0", 2);
        pci("pci0000:d0/0000:d0:00.0", -1);
    }

    @Test
    void anAdapterHasThePlaceOfItsPciDevice() throws IOException {
        link(
                "class/net/eth0/device",
                Files.createDirectory(pci("pci0000:00/0000:00:05.0", 2).resolve("virtio1")));
        Topology topology = new Topology(sysfs);

        assertThat(topology.adapter(Fabric.EFA_DIRECT, "d-rdm"))
                .isEqualTo(new Adapter("d-rdm", Optional.of("0000:a0:1b.0"), OptionalInt.of(2)));
        assertThat(topology.adapter(Fabric.EFA, "e-rdm")).hasToString("e-rdm at PCI 0000:b0:1b.0");
        assertThat(topology.adapter(Fabric.TCP, "eth0")).hasToString("eth0 at PCI 0000:00:05.0 on NUMA node 2");
        assertThat(topology.adapter(Fabric.TCP, "lo")).isEqualTo(new Adapter("lo"));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "numa=0 | abc | a",
                "numa=2 | d | d",
                "numa=5 | d | d",
                "near=0000:5a:00.0 | ab | a",
                "near=00000000:5A:00.0,rank=1 | ab | b",
                "near=5a:00.0,rank=2 | ab | a",
                "near=0000:44:02.0 | abc | a",
                "near=0000:60:00.0 | c | c",
                "near=0000:c0:00.0 | d | d",
                "near=0000:d0:00.0 | abcde | a",
                "rank=8 | abcde | d"
            })
    void theKeysKeepTheNearestAndTakeOne(String keys, String kept, String taken) {
        List<Adapter> candidates = candidates(keys);

        assertThat(candidates).map(adapter -> adapter.name().substring(0, 1)).containsExactly(kept.split(""));
        assertThat(placement(keys).choose(candidates, Log.BRIDGE).name()).isEqualTo(taken + "-rdm");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "numa=1 | no NUMA node 1, only [0, 2, 5]",
                "near=0001:5a:00.0 | no PCI device 0001:5a:00.0",
                "numa=-1 | numa must be a whole number from 0",
                "rank=x | rank must be a whole number from 0",
                "near=../5a:00.0 | near must be a PCI address",
                "numa=0,near=5a:00.0 | not both",
                "device=a-rdm,rank=1 | nothing to choose"
            })
    void aWrongKeyIsNamed(String keys, String cause) {
        assertThatThrownBy(() -> candidates(keys)).hasMessageContaining(cause);
    }

    @Test
    void aKernelWithoutNumaHasOnlyNodeZero() {
        Topology bare = new Topology(sysfs.resolve("absent"));
        List<Adapter> adapters = List.of(new Adapter("a"), new Adapter("b"));

        assertThat(bare.nearNode(adapters, 0)).isEqualTo(adapters);
        assertThatThrownBy(() -> bare.nearNode(adapters, 1)).hasMessageContainingAll("only [0]", "ENODATA");
    }

    @Test
    void takingTheFirstOfSeveralByDefaultIsLoggedOnce() {
        List<String> logged = new ArrayList<>();
        Logger logger = Logger.getLogger("org.ofi4j.bridge");
        logger.setFilter(entry -> !logged.add(entry.getMessage()));
        try {
            List<Adapter> all = candidates("guards=on");
            placement("rank=0").choose(all, Log.BRIDGE);
            placement("guards=on").choose(all.subList(0, 1), Log.BRIDGE);
            assertThat(logged).isEmpty();

            assertThat(placement("guards=on").choose(all, Log.BRIDGE)).isEqualTo(all.get(0));
            placement("guards=on").choose(all, Log.BRIDGE);
            assertThat(logged).singleElement().asString().contains("first of 5 adapters, a-rdm at PCI", "rank=");
        } finally {
            logger.setFilter(null);
        }
    }

    @Test
    void aTargetOfTheBridgeTakesTheKeys() {
        Pair.open("soft:efa,numa=0,rank=3").close();

        assertThat(Domain.adapters("soft:efa,numa=0")).containsExactly(new Adapter("soft_0-rdm"));
        assertThatThrownBy(() -> Domain.open("soft:efa,numa=99999")).hasMessageContaining("no NUMA node 99999");
        assertThatThrownBy(() -> Domain.open("native:tcp,numa=0")).hasMessageContaining("unknown key 'numa'");
    }

    private static Placement placement(String keys) {
        return TargetSettings.of(Target.parse("native:efa," + keys)).placement();
    }

    private List<Adapter> candidates(String keys) {
        Topology topology = new Topology(sysfs);
        List<Adapter> all = Stream.of("a", "b", "c", "d", "e")
                .map(name -> topology.adapter(Fabric.EFA, name + "-rdm"))
                .toList();
        return placement(keys).narrow(all, topology);
    }

    private Path pci(String place, int node) throws IOException {
        Path folder =
                write("devices/" + place + "/numa_node", Integer.toString(node)).getParent();
        link("bus/pci/devices/" + folder.getFileName(), folder);
        return folder;
    }

    private void link(String name, Path target) throws IOException {
        Files.createDirectories(sysfs.resolve(name).getParent());
        Files.createSymbolicLink(sysfs.resolve(name), target);
    }

    private Path write(String file, String text) throws IOException {
        Files.createDirectories(sysfs.resolve(file).getParent());
        return Files.writeString(sysfs.resolve(file), text + "\n");
    }
}
