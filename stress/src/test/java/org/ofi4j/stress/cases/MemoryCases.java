package org.ofi4j.stress.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.ofi4j.Access;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.Region;
import org.ofi4j.Statistic;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.stress.Form;

/** Reported failures of registered memory, and memory that is registered by its address. */
final class MemoryCases extends Cases {
    private static final long GIB = 1 << 30;

    /** libfabric#9739 */
    @Test
    void aRegistrationAboveTheLimitFailsCleanly() {
        String target = fixture.a().domain().toString();
        boolean soft = target.startsWith("soft:");
        assumeTrue(soft || !target.startsWith("native:"), "the limit is this host's, and cannot be set");
        // The soft device has a fixed number of keys.
        try (Domain domain = Domain.open(soft ? target : target + ",memlock=1M")) {
            Region first = domain.allocate(4 * KIB);
            List<Region> more = new ArrayList<>();
            FabricException refusal = catchThrowableOfType(
                    FabricException.class,
                    () -> IntStream.range(0, 300_000).forEach(i -> more.add(domain.register(first, 0, 4 * KIB))));

            assertThat(refusal).hasMessageContainingAll("4096 bytes", soft ? "ulimit -l" : "memlock=1048576");
            assertThat(refusal.code()).isEqualTo(ErrorCode.ENOMEM);
            assertThatThrownBy(first::export).hasMessageContaining("ENOMEM");
            assertThat(domain.statistic(Statistic.REGIONS)).isEqualTo(more.size() + 1);
            if (!soft) {
                assertThat(domain.statistic(Statistic.REGION_BYTES)).isEqualTo(MIB);
            }

            more.get(0).close();
            domain.allocate(4 * KIB).close();
            assertThat(first.export().size()).isEqualTo(4 * KIB);
            assertThatThrownBy(() -> domain.allocate(4 * KIB)).hasMessageContaining("ENOMEM");
        }
    }

    /** disni#4 */
    @Test
    void aRegionKeepsItsBufferUntilItCloses() {
        fixture.require(Feature.RMA);
        connect();
        int size = 4 * KIB;
        ByteBuffer buffer = ByteBuffer.allocateDirect(size);
        WeakReference<ByteBuffer> weak = new WeakReference<>(buffer);
        Region region = fixture.b().domain().register(buffer, Access.values());
        buffer = null;
        List<ByteBuffer> others = new ArrayList<>();
        for (int i = 0; i < 10; i++) {
            System.gc();
            others.add(ByteBuffer.allocateDirect(size)); // It would get the same bytes, had they been freed.
        }

        assertCarries(region, 0, size);
        assertThat(others).containsOnly(ByteBuffer.allocate(size));

        region.close();
        if (!region.isReleased()) { // A guard holds an exported region for as long as the endpoint.
            b.close();
        }
        fixture.until("the buffer to be collected", () -> {
            System.gc();
            return weak.get() == null;
        });
        assertThat(region.isReleased()).isTrue();
    }

    /** ucx#3806 */
    @Test
    void aRegionOfThreeGibibytes() {
        fixture.options().transmitTimeout(Duration.ofMinutes(10)).stallThreshold(Duration.ofMinutes(10));
        connect();
        Block near = a.blank(3 * GIB);
        Block far = b.blank(3 * GIB);
        int size = longMessage();
        for (long at : new long[] {2 * GIB - size / 2, 2 * GIB + 3L * size + 1, 3 * GIB - size - 1}) {
            Block source = near.slice(at, size).fill();
            Block sink = far.slice(at, size);
            b.post(sink.receive().context(1));
            a.run(source.sendTo(toB)).assertOk();
            b.expect(1);
            sink.assertHolds(source);
            if (fixture.bothHave(Feature.RMA)) {
                a.run(source.fill().writeTo(toB, sink).deliveryComplete()).assertOk();
                sink.assertHolds(source);
                a.run(source.readFrom(toB, sink.fill())).assertOk();
                source.assertHolds(sink);
            }
            for (long beside : new long[] {at - 1, at + size, at % GIB}) {
                far.slice(beside, 1).assertBlank();
            }
        }
        if (Form.isLong() && fixture.limit(Limit.MESSAGE_SIZE) > near.size()) {
            assertCarriesWhole(near, far);
        }
    }

    /** One message, one write and one read that are each longer than 2 GiB. */
    private void assertCarriesWhole(Block near, Block far) {
        fixture.allow(Duration.ofMinutes(5));
        b.post(far.receive().context(1));
        a.run(near.fill().sendTo(toB)).assertOk(OperationKind.SEND, near.size());
        b.take(1).assertOk(OperationKind.RECEIVE, near.size());
        assertSameBytes(far, near);
        a.run(near.fill().writeTo(toB, far).deliveryComplete()).assertOk(OperationKind.WRITE, near.size());
        assertSameBytes(far, near);
        a.run(near.readFrom(toB, far.fill())).assertOk(OperationKind.READ, near.size());
        assertSameBytes(near, far);
    }

    private static void assertSameBytes(Block seen, Block expected) {
        for (int part = 0; part < seen.size() / GIB; part++) {
            seen.part(part, GIB).assertHolds(expected.part(part, GIB));
        }
    }

    @Test
    void aRawAddressCanBeRegistered() throws ReflectiveOperationException {
        try (Domain careful = fixture.a().open(new DomainOptions())) {
            assertThatThrownBy(() -> careful.registerUnsafe(1 << 20, 1)).hasMessageContaining("unsafeRegistration");
        }
        fixture.options().unsafeRegistration(true);
        fixture.require(Feature.RMA);
        connect();
        Domain domain = fixture.b().domain();
        assertThatThrownBy(() -> domain.registerUnsafe(0, 1)).hasMessageContaining("at the address 0x0");
        assertThatThrownBy(() -> domain.registerUnsafe(Long.MAX_VALUE, 2)).hasMessageContaining("has no 2 bytes");
        assertThatThrownBy(() -> domain.registerUnsafe(1 << 20, 0)).hasMessageContaining("at least 1 byte");

        long address = (long) unsafe("allocateMemory", 3 * GIB);
        try {
            Region region = domain.registerUnsafe(address, 3 * GIB, Access.values());
            long at = 2 * GIB - 100;
            assertCarries(region, at, 4 * KIB);
            assertThat(unsafe("getByte", address + at + 200)).isEqualTo(region.get(at + 200));
        } finally {
            domain.close();
            unsafe("freeMemory", address);
        }
    }

    /** The C heap, as a native library would use it. */
    private static Object unsafe(String method, long argument) throws ReflectiveOperationException {
        Class<?> type = Class.forName("sun.misc.Unsafe");
        Field instance = type.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        return type.getMethod(method, long.class).invoke(instance.get(null), argument);
    }

    /** A writes to some bytes of B's region and reads them back, and B sends them. */
    private void assertCarries(Region region, long at, int size) {
        Block source = a.filled(size);
        Block copy = a.blank(size);
        a.run(new Operation()
                        .write(toB, source.region(), 0, size, region.export(), at)
                        .deliveryComplete())
                .assertOk();
        assertThat(region.view(at, size)).isEqualTo(source.content());
        a.run(new Operation().read(toB, copy.region(), 0, size, region.export(), at))
                .assertOk();
        copy.assertHolds(source);
        a.post(copy.clear().receive().context(1));
        b.run(new Operation().send(b.peer(a), region, at, size)).assertOk();
        a.expect(1);
        copy.assertHolds(source);
    }
}
