package org.ofi4j.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What EFA needs of a Linux host, read from the files under a root, for a JVM that may open some of them. */
record HostChecks(Path root, Map<String, String> environment, String launchMechanism, Predicate<Path> mayOpen) {
    private static final String AMAZON = "0x1d0f";
    /** The adapter's generations are 0xefa0, 0xefa1 and so on. */
    private static final String EFA = "0xefa";

    private static final long MIN_SHARED_MEMORY_BYTES = 256 << 20;
    private static final int MAY_LOCK_ANY_MEMORY = 14; // CAP_IPC_LOCK
    private static final Set<String> ON = Set.of("1", "on", "true", "yes");

    List<Finding> all() {
        return List.of(device(), lockedMemory(), hugePages(), forkSafety(), sharedMemory());
    }

    boolean hasEfa() {
        return !adapters().isEmpty();
    }

    private List<Path> adapters() {
        return children(root.resolve("sys/bus/pci/devices")).stream()
                .filter(device -> read(device.resolve("vendor")).equals(AMAZON)
                        && read(device.resolve("device")).startsWith(EFA))
                .toList();
    }

    Finding device() {
        String subject = "EFA device";
        List<Path> adapters = adapters();
        if (adapters.isEmpty()) {
            return Finding.note(
                    subject,
                    "this host has none",
                    "for hardware, launch an EC2 instance with an EFA interface; soft:, java: and sim: need none");
        }
        List<String> files = adapters.stream()
                .flatMap(adapter -> deviceFile(adapter).stream())
                .toList();
        // A container sees all of the host's adapters in /sys. rdma-core lists only those whose file it was given, and
        // libfabric offers none if it cannot open one of those (efa_device_list_initialize).
        List<String> given =
                files.stream().filter(file -> Files.exists(root.resolve(file))).toList();
        Optional<String> refused = (given.isEmpty() ? files : given)
                .stream().filter(file -> !mayOpen.test(root.resolve(file))).findFirst();
        if (refused.isPresent()) {
            return Finding.problem(
                    subject,
                    "this user cannot open /" + refused.get(),
                    "make it readable and writable; give a container \"--device /" + refused.get() + "\"");
        }
        String version = read(root.resolve("sys/module/efa/version"));
        String usable = given.size() + (given.size() < adapters.size() ? " of the host's " + adapters.size() : "")
                + " here, with " + (version.isEmpty() ? "the kernel's driver" : "driver " + version);
        return adapters.stream()
                .filter(adapter -> deviceFile(adapter).isEmpty())
                .findFirst()
                .map(adapter -> new Finding(
                        given.isEmpty() ? Finding.Level.PROBLEM : Finding.Level.NOTE,
                        subject,
                        (given.isEmpty() ? "" : usable + "; ") + "the adapter " + adapter.getFileName()
                                + " has no driver",
                        "run AWS's EFA installer, or \"modprobe -a efa ib_uverbs\""))
                .orElse(Finding.ok(subject, usable));
    }

    /** The file by which a program opens an adapter, if its drivers have given it one. */
    private static Optional<String> deviceFile(Path adapter) {
        return children(adapter.resolve("infiniband_verbs")).stream()
                .filter(node -> Files.exists(adapter.resolve("driver")))
                .map(node -> "dev/infiniband/" + node.getFileName())
                .findFirst();
    }

    Finding lockedMemory() {
        String subject = "locked memory";
        String limit = find("proc/self/limits", "Max locked memory +(\\S+)").orElse("an unknown number of");
        long capabilities = find("proc/self/status", "CapEff:\\s+(\\p{XDigit}+)")
                .map(bits -> Long.parseUnsignedLong(bits, 16))
                .orElse(0L);
        if (limit.equals("unlimited") || (capabilities >>> MAY_LOCK_ANY_MEMORY & 1) != 0) {
            return Finding.ok(subject, "no limit applies");
        }
        return new Finding(
                hasEfa() ? Finding.Level.PROBLEM : Finding.Level.NOTE,
                subject,
                "the limit is " + limit + " bytes, and an EFA device pins all that is registered",
                "add \"* - memlock unlimited\" to /etc/security/limits.conf and log in again; a service needs"
                        + " LimitMEMLOCK=infinity, and a container \"--ulimit memlock=-1\"");
    }

    Finding hugePages() {
        String subject = "huge pages";
        String free = find("proc/meminfo", "HugePages_Free: +(\\d+)").orElse("0");
        if (!free.equals("0")) {
            return Finding.ok(subject, free + " are free");
        }
        return Finding.note(
                subject,
                "none is free, so libfabric's EFA provider takes ordinary pages for its buffers",
                "on hardware, reserve some by \"sysctl vm.nr_hugepages=N\"; AWS's EFA installer does");
    }

    /** The abort is in libfabric's efa_fork_support.c. */
    Finding forkSafety() {
        String subject = "fork safety";
        boolean forkSafe =
                ON.contains(environment.getOrDefault("FI_EFA_FORK_SAFE", "").toLowerCase(Locale.ROOT))
                        || environment.containsKey("RDMAV_FORK_SAFE")
                        || environment.containsKey("IBV_FORK_SAFE");
        if (!launchMechanism.equalsIgnoreCase("FORK")) {
            return Finding.ok(subject, "this JVM starts child processes without copying its memory");
        }
        if (forkSafe) {
            return Finding.ok(subject, "this JVM forks, and libfabric is told so");
        }
        return new Finding(
                hasEfa() ? Finding.Level.PROBLEM : Finding.Level.NOTE,
                subject,
                "this JVM forks, on which libfabric aborts the process before Linux 5.13 or rdma-core 35",
                "leave jdk.lang.Process.launchMechanism unset, or set FI_EFA_FORK_SAFE=1");
    }

    Finding sharedMemory() {
        String subject = "/dev/shm";
        String remedy = "mount a tmpfs of 1 GiB or more there; give a container \"--shm-size 1g\"";
        Path folder = root.resolve("dev/shm");
        if (!Files.isDirectory(folder) || !Files.isWritable(folder)) {
            return Finding.note(subject, "it cannot be written, so processes of this host talk by TCP", remedy);
        }
        long free = folder.toFile().getUsableSpace();
        String fact = (free >> 20) + " MiB are free";
        return free >= MIN_SHARED_MEMORY_BYTES
                ? Finding.ok(subject, fact)
                : Finding.note(subject, fact + ", which is little for libfabric's shm and for large regions", remedy);
    }

    private Optional<String> find(String file, String pattern) {
        Matcher matcher = Pattern.compile(pattern).matcher(read(root.resolve(file)));
        return matcher.find() ? Optional.of(matcher.group(1)) : Optional.empty();
    }

    /** What cannot be read counts as absent, as all of this is on a host that is not Linux. */
    private static String read(Path file) {
        try {
            return Files.readString(file).strip();
        } catch (IOException e) {
            return "";
        }
    }

    private static List<Path> children(Path folder) {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.sorted().toList();
        } catch (IOException e) {
            return List.of();
        }
    }
}
