package org.ofi4j.bridge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTimeout;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.ErrorCode;
import org.ofi4j.Operation;
import org.ofi4j.spi.DeviceControl;

class SoftControlTest {
    @ParameterizedTest
    @ValueSource(strings = {"soft:efa", "soft:efa-direct"})
    void aKilledDomainFailsItsOwnSendsAndItsPeers(String target) {
        try (Pair pair = new Pair(target)) {
            pair.a.domain.extension(DeviceControl.class).orElseThrow().kill();

            pair.until(() -> pair.a.endpoint.trySend(pair.a.peer, null, 0, 0, 1));
            pair.until(() -> pair.b.endpoint.trySend(pair.b.peer, null, 0, 0, 2));

            assertThat(pair.take(pair.a, 1)).extracting(Pair.Seen::error).containsExactly(ErrorCode.ECANCELED);
            assertThat(pair.take(pair.b, 1)).extracting(Pair.Seen::error).containsExactly(ErrorCode.ENOTCONN);
        }
    }

    @Test
    void aCloseDoesNotWaitForAReceiptThatTheHeldDeviceKeeps() {
        try (Pair pair = new Pair("soft:efa")) {
            Operation send = new Operation().send(pair.a.peer, null, 0, 0).deliveryComplete();
            pair.post(pair.b, new Operation().receive(null, 0, 0));
            pair.post(pair.a, send);
            pair.take(pair.a, 1);
            pair.take(pair.b, 1);
            DeviceControl control = pair.b.domain.extension(DeviceControl.class).orElseThrow();
            control.timeout(Pair.PATIENCE.multipliedBy(2));
            control.hold();
            pair.post(pair.b, new Operation().receive(null, 0, 0));
            pair.post(pair.a, send);
            pair.take(pair.b, 1);

            assertTimeout(Pair.PATIENCE, pair.b.endpoint::close);
        }
    }
}
