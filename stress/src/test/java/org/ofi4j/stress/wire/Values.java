package org.ofi4j.stress.wire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.ofi4j.Address;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.FabricException;
import org.ofi4j.RemoteRegion;
import org.ofi4j.bridge.BridgeParsers;
import org.ofi4j.emulation.EmulationSettings;
import org.ofi4j.group.GroupAddress;
import org.ofi4j.group.RemoteGroupRegion;
import org.ofi4j.spi.Target;

/** Addresses, region descriptors and targets. They are parsed and checked, and no socket ever sees one. */
final class Values {
    private Values() {}

    static List<byte[]> addresses() {
        try (Domain domain = new PuppetLink(false).open("java:efa")) {
            return List.of(
                    domain.endpoint(domain.completionQueue()).address().toBytes(),
                    "oA\1\3\20tcp\2\0\1\1\177\0\0\1\0\0\0\0\0\0\0\0".getBytes(UTF_8),
                    "oA\1\3\17shmfi_shm://1:0:0\0".getBytes(UTF_8),
                    "oG\1\1idididid\3tcpoA\1\3\2tcp\1\1".getBytes(UTF_8),
                    ("oD\1\1idididid\3efaoR\1\3" + "\1".repeat(24)).getBytes(UTF_8),
                    domain.allocate(64).export().toBytes());
        }
    }

    static void address(byte[] input) {
        RemoteRegion region = unlessRefused(RemoteRegion::fromBytes, input);
        if (region != null) {
            assertThat(region.toBytes()).isEqualTo(input);
            assertThat(region.size()).isPositive();
        }
        GroupAddress group = unlessRefused(GroupAddress::fromBytes, input);
        RemoteGroupRegion descriptor = unlessRefused(RemoteGroupRegion::fromBytes, input);
        if (group != null || descriptor != null) {
            assertThat(group != null ? group.toBytes() : descriptor.toBytes()).isEqualTo(input);
        }
        Address address = unlessRefused(Address::fromBytes, input);
        if (address == null) {
            return;
        }
        assertThat(address.toBytes()).isEqualTo(input);
        assertThat(address.toString().chars()).as("its text is fit for a log").noneMatch(Character::isISOControl);
        BridgeParsers.address(Arrays.copyOfRange(input, 5 + Byte.toUnsignedInt(input[3]), input.length));
        PuppetLink link = new PuppetLink(false);
        try (Domain domain = link.open("java:efa")) {
            Endpoint endpoint = domain.endpoint(domain.completionQueue());
            unlessRefused(to -> endpoint.trySend(endpoint.peer(to), null, 0, 0, 0), address);
            link.pass(0);
        }
    }

    static List<byte[]> targets() {
        return Stream.of(
                        "java:efa,link=shm,io=nio,bind=127.0.0.1,reorder=off,seed=-9223372036854775808",
                        "sim:efa-direct, rdma=read, profile=2.6, timeout=500ms",
                        "soft:efa,shm=on,guards=off,device=soft_0-rdm,timeout=30s,seed=1",
                        "native:tcp,bind=127.0.0.2")
                .map(text -> text.getBytes(UTF_8))
                .toList();
    }

    static void target(byte[] input) {
        Target target = unlessRefused(Target::parse, new String(input, UTF_8));
        if (target != null) {
            unlessRefused(Target::bind, target);
            unlessRefused(EmulationSettings::of, target);
            unlessRefused(BridgeParsers::target, target);
        }
    }

    /** A refusal is ours, and says why. One of the JDK's, such as a NumberFormatException, is a fault. */
    private static <T, R> R unlessRefused(Function<T, R> parser, T input) {
        try {
            return parser.apply(input);
        } catch (IllegalArgumentException | FabricException e) {
            if (e.getMessage() == null || !e.getStackTrace()[0].getClassName().startsWith("org.ofi4j.")) {
                throw e;
            }
            return null;
        }
    }
}
