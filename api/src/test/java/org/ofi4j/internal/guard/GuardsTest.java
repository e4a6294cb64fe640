package org.ofi4j.internal.guard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.ofi4j.OperationKind.RECEIVE;
import static org.ofi4j.OperationKind.SEND;
import static org.ofi4j.OperationKind.WRITE;
import static org.ofi4j.spi.Request.ANY_PEER;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.ofi4j.Access;
import org.ofi4j.Capabilities;
import org.ofi4j.Guard;
import org.ofi4j.OperationKind;
import org.ofi4j.WaitObject;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Memory;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.ProviderQueue;
import org.ofi4j.spi.ProviderRegion;
import org.ofi4j.spi.Request;

/** Each guard alone, over a provider that does nothing by itself. */
class GuardsTest {
    private final FakeProvider provider = new FakeProvider();
    private final List<String> seen = new ArrayList<>();
    private final Consumer<Entry> sink = entry -> seen.add(entry.token + " " + entry.error);
    private ProviderDomain domain;
    private ProviderQueue queue;
    private ProviderEndpoint endpoint;
    private ProviderRegion region;
    private ProviderRegion exported;

    private void open(Guard guard) {
        domain = GuardedDomain.of(provider, new Capabilities("fake", "1", "", Set.of(), Map.of(), Set.of(guard)));
        queue = domain.openQueue(8, WaitObject.ANY);
        endpoint = openEndpoint();
        region = domain.register(Memory.allocate(1), Set.of());
        exported = domain.register(Memory.allocate(1), Set.of(Access.REMOTE_WRITE));
    }

    private ProviderEndpoint openEndpoint() {
        return domain.openEndpoint(queue, queue, Map.of(), new EndpointSettings());
    }

    private void post(long token, OperationKind kind, int peer, int flags) {
        Request request = new Request();
        request.token = token;
        request.kind = kind;
        request.peer = peer;
        request.flags = flags;
        request.segments = 1;
        request.regions[0] = region;
        request.length = 1 << 20;
        assertThat(endpoint.post(request)).isTrue();
    }

    private void end(long token, int status) {
        Entry entry = new Entry().reset(token);
        entry.error = EfaStatus.errorCode(status);
        entry.providerError = status;
        provider.entries.add(entry);
        assertThat(poll()).containsExactly(token + " " + entry.error);
    }

    private List<String> poll() {
        seen.clear();
        queue.poll(sink, 8);
        return seen;
    }

    @Test
    void aProviderWhoseGuardsNeedNoDecoratorIsNotWrapped() {
        assertThat(GuardedDomain.of(
                        provider,
                        new Capabilities("fake", "1", "", Set.of(), Map.of(), Set.of(Guard.DEFER_LOCAL_CLOSE))))
                .isSameAs(provider);
    }

    @Test
    void deferKeyCloseKeepsAnExportedKeyForTheEndpointsThatWereOpen() {
        open(Guard.DEFER_KEY_CLOSE);
        assertThat(domain.register(Memory.allocate(1), Set.of(Access.REMOTE_WRITE))
                        .tryClose())
                .isTrue();
        exported.key();
        assertThat(exported.tryClose()).isFalse();
        assertThat(provider.registered).hasSize(2);

        openEndpoint();
        endpoint.close();

        assertThat(exported.tryClose()).isTrue();
    }

    @Test
    void holdExportedMemoryClosesTheKeyAtOnce() {
        open(Guard.HOLD_EXPORTED_MEMORY);
        exported.key();
        assertThat(exported.tryClose()).isFalse();
        assertThat(provider.registered).containsExactly(region);

        endpoint.close();

        assertThat(exported.tryClose()).isTrue();
    }

    @Test
    void deferAddressRemovalKeepsTheAddress() {
        open(Guard.DEFER_ADDRESS_REMOVAL);
        endpoint.remove(0);

        assertThat(provider.calls).isEmpty();
    }

    @Test
    void failAfterLossFailsOnlyNumberedTransmitsToThatPeerAndHoldsTheMemory() {
        open(Guard.FAIL_AFTER_LOSS);
        post(1, SEND, 0, 0);
        end(1, EfaStatus.UNREACHABLE);

        post(2, SEND, 0, 0);
        post(3, WRITE, 0, 0);
        post(4, SEND, 1, 0);

        assertThat(provider.calls).containsExactly("SEND 1", "WRITE 3", "SEND 4");
        assertThat(poll()).containsExactly("2 EHOSTUNREACH");
        assertThat(region.tryClose()).isFalse();
        endpoint.close();
        assertThat(region.tryClose()).isTrue();
    }

    @Test
    void refuseMixedReceivesLastsUntilTheOtherSortHasEnded() {
        open(Guard.REFUSE_MIXED_RECEIVES);
        post(1, RECEIVE, ANY_PEER, 0);
        post(2, RECEIVE, 0, Request.TAGGED);
        assertThatThrownBy(() -> post(3, RECEIVE, 0, 0)).hasMessageContaining("REFUSE_MIXED_RECEIVES");
        assertThatThrownBy(() -> post(3, RECEIVE, ANY_PEER, Request.TAGGED)).hasMessageContaining("EOPNOTSUPP");

        end(1, EfaStatus.OK);
        post(3, RECEIVE, 0, 0);

        assertThat(provider.calls).containsExactly("RECEIVE 1", "RECEIVE 2", "RECEIVE 3");
    }

    @Test
    void refuseDirectedCancelRefusesOnlyTheUntaggedOne() {
        open(Guard.REFUSE_DIRECTED_CANCEL);
        post(1, RECEIVE, 0, 0);
        post(2, RECEIVE, 0, Request.TAGGED);
        post(3, RECEIVE, ANY_PEER, 0);

        assertThatThrownBy(() -> endpoint.cancel(1)).hasMessageContaining("REFUSE_DIRECTED_CANCEL");
        endpoint.cancel(2);
        endpoint.cancel(3);

        assertThat(provider.calls).endsWith("RECEIVE 3", "cancel 2", "cancel 3");
    }
}
