package org.ofi4j.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ofi4j.cli.Finding.Level.NOTE;
import static org.ofi4j.cli.Finding.Level.OK;
import static org.ofi4j.cli.Finding.Level.PROBLEM;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.ofi4j.Capabilities;

class HostChecksTest {
    private static final String ADAPTER = "sys/bus/pci/devices/0000:00:06.0/";

    @TempDir
    Path root;

    @Test
    void aHostWithNothingHasNoProblemAndEachNoteHasARemedy() {
        assertThat(checks().all()).hasSize(5).allSatisfy(finding -> {
            assertThat(finding.level()).isNotEqualTo(PROBLEM);
            assertThat(finding.remedy().isEmpty()).isEqualTo(finding.level() == OK);
        });
    }

    @Test
    void anAdapterNeedsItsDriverAndItsDeviceFile() throws IOException {
        write(ADAPTER + "vendor", "0x1d0f");
        write(ADAPTER + "device", "0xec20");
        expect(checks().device(), NOTE, "has none");
        addAdapter();
        expect(checks().device(), PROBLEM, "0000:00:06.0 has no driver", "modprobe");
        write(ADAPTER + "driver", "");
        write(ADAPTER + "infiniband_verbs/uverbs3/dev", "231:195");
        expect(checks().device(), PROBLEM, "--device /dev/infiniband/uverbs3");
        write("dev/infiniband/uverbs3", "");
        write("sys/module/efa/version", "2.15.0g");
        expect(checks().device(), OK, "1 here, with driver 2.15.0g");
    }

    @Test
    void aContainerIsJudgedByTheAdaptersThatItWasGiven() throws IOException {
        for (int i = 0; i < 32; i++) {
            String adapter = String.format("sys/bus/pci/devices/0000:%02x:00.0/", 0x40 + i);
            write(adapter + "vendor", "0x1d0f");
            write(adapter + "device", "0xefa1");
            write(adapter + "driver", "");
            write(adapter + "infiniband_verbs/uverbs" + i + "/dev", "231:" + (192 + i));
        }
        expect(checks().device(), PROBLEM, "--device /dev/infiniband/uverbs0");
        for (int i = 8; i < 12; i++) {
            write("dev/infiniband/uverbs" + i, "");
        }
        expect(checks().device(), OK, "4 of the host's 32 here");
        expect(
                new HostChecks(root, Map.of(), "", file -> !file.endsWith("uverbs10")).device(),
                PROBLEM,
                "cannot open /dev/infiniband/uverbs10");
        addAdapter();
        expect(checks().device(), NOTE, "4 of the host's 33 here", "0000:00:06.0 has no driver");
    }

    @Test
    void aLimitOnLockedMemoryIsAProblemOnlyWithAnAdapter() throws IOException {
        write("proc/self/limits", "Max locked memory         8388608              unlimited            bytes");
        write("proc/self/status", "CapEff:\t0000000000003fff");
        expect(checks().lockedMemory(), NOTE, "8388608");
        addAdapter();
        expect(checks().lockedMemory(), PROBLEM, "memlock unlimited");
        write("proc/self/status", "CapEff:\t0000000000004000");
        expect(checks().lockedMemory(), OK);
        write("proc/self/status", "CapEff:\t0000000000000000");
        write("proc/self/limits", "Max locked memory         unlimited            unlimited            bytes");
        expect(checks().lockedMemory(), OK);
    }

    @Test
    void hugePagesCountOnlyIfTheyAreFree() throws IOException {
        write("proc/meminfo", "HugePages_Total:    5128\nHugePages_Free:        0");
        expect(checks().hugePages(), NOTE, "vm.nr_hugepages");
        write("proc/meminfo", "HugePages_Total:    5128\nHugePages_Free:     5000");
        expect(checks().hugePages(), OK, "5000");
    }

    @Test
    void aJvmThatForksIsAProblemUnlessLibfabricIsTold() throws IOException {
        addAdapter();
        expect(new HostChecks(root, Map.of(), "fork", Files::exists).forkSafety(), PROBLEM, "FI_EFA_FORK_SAFE=1");
        expect(new HostChecks(root, Map.of("FI_EFA_FORK_SAFE", "0"), "FORK", Files::exists).forkSafety(), PROBLEM);
        expect(new HostChecks(root, Map.of("FI_EFA_FORK_SAFE", "1"), "FORK", Files::exists).forkSafety(), OK);
        expect(new HostChecks(root, Map.of(), "POSIX_SPAWN", Files::exists).forkSafety(), OK);
    }

    @Test
    void sharedMemoryIsMeasuredIfItIsThere() throws IOException {
        expect(checks().sharedMemory(), NOTE, "cannot be written", "--shm-size");
        Files.createDirectories(root.resolve("dev/shm"));
        assertThat(checks().sharedMemory().fact()).containsPattern("^\\d+ MiB are free");
    }

    @Test
    void anOldOrMissingLibfabricHasARemedy() {
        expect(DoctorCommand.libfabricFinding(Optional.empty()), NOTE, "OFI4J_LIBFABRIC");
        expect(libfabricFinding(List.of("TOO_OLD_FOR_EFA"), true), NOTE, "too old", "installer");
        expect(libfabricFinding(List.of(), false), NOTE, "untested", "every guard");
        expect(libfabricFinding(List.of("NO_WAIT_OBJECT"), true), OK, "2.x in /a");
    }

    private static Finding libfabricFinding(List<String> quirks, boolean tested) {
        Capabilities capabilities = new Capabilities("tcp", "", "", Set.of(), Map.of(), Set.of(), quirks, tested);
        LocalTrial.Support support = LocalTrial.Support.of(capabilities);
        return DoctorCommand.libfabricFinding(Optional.of(new LocalTrial.Library(support, "libfabric 2.x in /a")));
    }

    private static void expect(Finding finding, Finding.Level level, String... words) {
        assertThat(finding.level()).as(finding.toString()).isEqualTo(level);
        for (String word : words) {
            assertThat(finding.toString()).contains(word);
        }
    }

    private HostChecks checks() {
        return new HostChecks(root, Map.of(), "", Files::exists);
    }

    private void addAdapter() throws IOException {
        write(ADAPTER + "vendor", "0x1d0f");
        write(ADAPTER + "device", "0xefa2");
    }

    private void write(String file, String text) throws IOException {
        Files.createDirectories(root.resolve(file).getParent());
        Files.writeString(root.resolve(file), text + "\n");
    }
}
