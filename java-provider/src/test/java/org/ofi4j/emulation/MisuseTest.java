package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ofi4j.Access;
import org.ofi4j.Address;
import org.ofi4j.Domain;
import org.ofi4j.EndpointOptions;
import org.ofi4j.FabricException;
import org.ofi4j.Operation;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;
import org.ofi4j.Statistic;

/** Each wrong call gets an error that names its cause, and changes nothing. */
class MisuseTest {
    private final Bench bench = new Bench("java:efa", 0).connected();
    private final Side a = bench.a;
    private final Side b = bench.b;
    private final Region region = a.region(100);

    private static void refuses(ThrowingCallable call, Class<? extends Throwable> type, String cause) {
        assertThatThrownBy(call).isInstanceOf(type).hasMessageContaining(cause);
    }

    @AfterEach
    void nothingWasPosted() {
        bench.settle();
        assertThat(a.seen).isEmpty();
        assertThat(a.domain.statistic(Statistic.POSTS)).isOne();
    }

    @Test
    void wrongTargets() {
        refuses(() -> Domain.open("jav:efa"), IllegalArgumentException.class, "know java:efa, java:efa-direct");
        refuses(() -> Domain.open("java:efa,shm=on"), IllegalArgumentException.class, "unknown key 'shm'");
        refuses(() -> Domain.open("java:efa,rdma=some"), IllegalArgumentException.class, "all, write, read, none");
        refuses(() -> Domain.open("java:efa,bind=192.0.2.1"), FabricException.class, "an address of this host");
    }

    @Test
    void wrongMemory() {
        ByteBuffer readOnly = ByteBuffer.allocateDirect(8).asReadOnlyBuffer();
        refuses(() -> a.domain.register(ByteBuffer.allocate(8)), IllegalArgumentException.class, "heap buffer");
        refuses(() -> a.domain.allocate(-1), IllegalArgumentException.class, "at least 0");
        refuses(() -> a.domain.register(readOnly, Access.REMOTE_WRITE), IllegalArgumentException.class, "read-only");
        refuses(
                () -> a.endpoint.tryReceive(a.domain.register(readOnly), 0, 8, 0),
                IllegalArgumentException.class,
                "read-only");
        refuses(() -> a.endpoint.tryReceive(b.region(8), 0, 8, 0), IllegalArgumentException.class, "another domain");
        refuses(() -> a.endpoint.tryReceive(null, 0, 8, 0), IllegalArgumentException.class, "region is missing");
    }

    @ParameterizedTest
    @CsvSource({"-1, 1", "0, -1", "0, 101", "100, 1", "101, 0", "9223372036854775807, 1", "1, 9223372036854775807"})
    void rangesOutsideTheirRegion(long offset, long length) {
        String cause = "outside the region of 100 bytes";
        refuses(() -> a.endpoint.trySend(a.peer, region, offset, length, 0), IndexOutOfBoundsException.class, cause);
        refuses(() -> a.endpoint.tryReceive(region, offset, length, 0), IndexOutOfBoundsException.class, cause);
        refuses(() -> a.domain.register(region, offset, length), IndexOutOfBoundsException.class, cause);
    }

    @Test
    void remoteRangesAndRights() {
        RemoteRegion readable = b.domain.allocate(50, Access.REMOTE_READ).export();
        refuses(
                () -> a.endpoint.tryRead(a.peer, region, 0, 10, readable, 41, 0),
                IndexOutOfBoundsException.class,
                "remote region of 50");
        refuses(
                () -> a.endpoint.tryWrite(a.peer, region, 0, 10, readable, 0, 0),
                FabricException.class,
                "REMOTE_WRITE");
    }

    @Test
    void wrongPeers() {
        refuses(() -> a.endpoint.trySend(b.peer, null, 0, 0, 0), IllegalArgumentException.class, "another endpoint");
        Side direct = Side.open(bench.network.open(), "java:efa-direct", new EndpointOptions());
        refuses(() -> a.endpoint.peer(direct.endpoint.address()), FabricException.class, "same fabric");
        byte[] elsewhere = b.endpoint.address().toBytes();
        ByteBuffer.wrap(elsewhere).putInt(10, 0xc0000201);
        refuses(() -> a.endpoint.peer(Address.fromBytes(elsewhere)), FabricException.class, "bound to loopback");
    }

    @Test
    void flagsThatDoNotFit() {
        Operation operation = new Operation();
        refuses(() -> a.endpoint.tryPost(operation), IllegalArgumentException.class, "no verb");
        refuses(
                () -> a.endpoint.tryPost(operation.receive(region, 0, 8).data(1)),
                IllegalArgumentException.class,
                "data does not go");
        refuses(
                () -> a.endpoint.tryPost(operation.receive(region, 0, 8).tag(1).multiReceive()),
                IllegalArgumentException.class,
                "multiReceive");
        refuses(
                () -> a.endpoint.tryPost(operation.peek(1, 0).claim().discard()),
                IllegalArgumentException.class,
                "discard");
        refuses(() -> a.endpoint.tryPost(operation.discardClaimed()), FabricException.class, "no message is claimed");
    }

    @Test
    void useAfterClose() {
        region.close();
        refuses(() -> a.endpoint.trySend(a.peer, region, 0, 1, 0), IllegalStateException.class, "region is closed");
        refuses(() -> region.view(0, 1), IllegalStateException.class, "region is closed");
        refuses(region::export, IllegalStateException.class, "region is closed");
        a.peer.close();
        refuses(() -> a.endpoint.trySend(a.peer, null, 0, 0, 0), IllegalStateException.class, "peer is closed");

        Side gone = Side.open(bench.network.open(), "java:efa", new EndpointOptions());
        gone.close();
        gone.close();
        refuses(() -> gone.endpoint.tryReceive(null, 0, 0, 0), IllegalStateException.class, "endpoint is closed");
        refuses(gone::poll, IllegalStateException.class, "queue is closed");
        refuses(() -> gone.domain.allocate(1), IllegalStateException.class, "domain is closed");
    }
}
