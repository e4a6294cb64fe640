package org.ofi4j.stress.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.ofi4j.stress.Needs;

/**
 * A network namespace and a mount namespace, with a small {@code /dev/shm} of its own. They have no name and no route
 * to anywhere else, and end with a process that waits for the end of its input, so a killed test leaves nothing behind.
 */
final class Host implements AutoCloseable {
    private static final boolean ROOT = "root".equals(System.getProperty("user.name"));
    private static final String PATH = "PATH=$PATH:/usr/sbin:/sbin; ";
    private static final String SET_UP = PATH + "command -v nft ss >/dev/null || { echo no nft; exit; }; set -e;"
            + " ip link set lo up; size=$((128 + 16 * $(getconf _NPROCESSORS_ONLN)))m;"
            + " mount -t tmpfs -o size=$size tmpfs /dev/shm; echo ready; exec cat";
    private static final String ALL_PORTS = "32768 60999";

    /** Of the range that is kept for documentation. */
    final String address;

    private final Process holder;
    private int ports;

    private Host(List<String> unshare, String address) {
        this.address = address;
        List<String> command = new ArrayList<>(unshare);
        command.addAll(List.of("--net", "--mount", "--propagation=private", "sh", "-c", SET_UP));
        try {
            holder = new ProcessBuilder(command).redirectErrorStream(true).start();
            String said = Objects.toString(holder.inputReader(UTF_8).readLine());
            if (!said.equals("ready")) {
                close();
                Needs.missing("this needs ip, ss, nft, and root or user namespaces: " + said);
            }
        } catch (IOException e) {
            Needs.missing("this needs unshare and nsenter: " + e);
            throw new UncheckedIOException(e);
        }
    }

    /** A switch, to which {@link #attach()} adds hosts. */
    static Host newSwitch() {
        Host hub = new Host(ROOT ? List.of("unshare") : List.of("unshare", "--user", "--map-root-user"), "");
        hub.run("ip link add name hub type bridge; ip link set hub up");
        return hub;
    }

    Host attach() {
        int number = ++ports;
        List<String> unshare = entrance();
        unshare.add("unshare");
        Host host = new Host(unshare, "192.0.2." + number);
        run("ip link add name port%1$d type veth peer name eth0 netns %2$d; ip link set port%1$d master hub up"
                .formatted(number, host.holder.pid()));
        host.run("ip address add " + host.address + "/24 dev eth0; ip link set eth0 up");
        return host;
    }

    /** What makes a command that follows it run here, as the same process. */
    List<String> entrance() {
        List<String> prefix = new ArrayList<>(List.of("nsenter", "--target", Long.toString(holder.pid())));
        prefix.addAll(List.of("--net", "--mount", "--wd"));
        if (!ROOT) {
            prefix.addAll(List.of("--user", "--preserve-credentials"));
        }
        return prefix;
    }

    /** Runs a shell script here, and returns its output. */
    String run(String script) {
        List<String> command = entrance();
        command.addAll(List.of("sh", "-ec", PATH + script));
        try {
            Process process =
                    new ProcessBuilder(command).redirectErrorStream(true).start();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            if (process.onExit().join().exitValue() != 0) {
                throw new AssertionError(script + " failed: " + output);
            }
            return output;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Silently drops a share of the packets that come and of those that go, from 0 to 100 percent. */
    void dropPackets(int percent) {
        String rule = percent == 100 ? "counter drop" : "numgen random mod 100 < " + percent + " counter drop";
        run("""
                nft -f - <<END
                table ip fault {
                    chain come { type filter hook input priority 0; %1$s; }
                    chain go { type filter hook postrouting priority 0; %1$s; }
                }
                END""".formatted(rule));
    }

    long droppedPackets() {
        return run("nft list table ip fault | grep -o 'packets [0-9]*' | cut -d ' ' -f 2")
                .lines()
                .mapToLong(Long::parseLong)
                .sum();
    }

    void heal() {
        run("nft delete table ip fault");
    }

    /** Resets each established connection, and returns how many there were. */
    long resetConnections() {
        return run("ss --kill --no-header --tcp --numeric state established")
                .lines()
                .count();
    }

    /** Makes the next listener take this port, whatever a killed process left of it. */
    void offerOnlyPort(int port) {
        run("ss --kill --tcp --numeric state connected sport = :" + port);
        offerPorts(port + " " + port);
    }

    void offerAllPorts() {
        offerPorts(ALL_PORTS);
    }

    private void offerPorts(String range) {
        run("echo " + range + " >/proc/sys/net/ipv4/ip_local_port_range");
    }

    /** Uses up its {@code /dev/shm}, which is just large enough for libfabric. */
    void fillSharedMemory() {
        run("fallocate -l $(($(stat -f -c '%a * %S' /dev/shm))) /dev/shm/filler");
        if (sharedMemoryLeft() != 0) {
            throw new AssertionError("/dev/shm is not full: " + run("df /dev/shm"));
        }
    }

    long sharedMemoryLeft() {
        return Long.parseLong(run("stat -f -c %a /dev/shm").strip());
    }

    /** Lets a fault last. */
    static void hold(Duration time) {
        try {
            Thread.sleep(time.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new AssertionError(e);
        }
    }

    @Override
    public void close() {
        holder.destroyForcibly().onExit().join();
    }
}
