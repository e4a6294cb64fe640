package org.ofi4j.bridge;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FatalVariablesTest {
    @ParameterizedTest
    @CsvSource({
        "FI_EFA_MTU_SIZE, 8928",
        "FI_EFA_TX_IOV_LIMIT, ''",
        "FI_EFA_RX_IOV_LIMIT, 4",
        "FI_EFA_TX_MIN_CREDITS, 0",
        "FI_EFA_TX_MIN_CREDITS, many",
        "FI_EFA_IFACE, ''",
        "FI_EFA_USE_HUGE_PAGE, Yes"
    })
    void eachIsRefusedByName(String name, String value) {
        assertThatIOException()
                .isThrownBy(() -> FatalVariables.refuse(Map.of(name, value, "RDMAV_FORK_SAFE", "1")))
                .withMessageEndingWith("Unset " + name);
    }

    @Test
    void theUsualSettingsPass() {
        Map<String, String> usual = Map.of(
                "FI_EFA_FORK_SAFE",
                "1",
                "FI_EFA_USE_HUGE_PAGE",
                "0",
                "FI_EFA_TX_MIN_CREDITS",
                "64",
                "FI_EFA_IFACE",
                "all");
        assertThatCode(() -> FatalVariables.refuse(usual)).doesNotThrowAnyException();
    }
}
