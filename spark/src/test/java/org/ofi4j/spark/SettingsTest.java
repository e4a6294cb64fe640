package org.ofi4j.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ofi4j.Domain;

class SettingsTest {
    private final SparkConf conf = new SparkConf(false)
            .set("spark.shuffle.manager", "org.ofi4j.spark.FabricShuffleManager")
            .set("spark.plugins", "some.Other, org.ofi4j.spark.FabricPlugin");

    @Test
    void theDefaultsAreTheManuals() {
        Settings settings = Settings.check(conf);
        assertThat(settings.memoryBytes).isEqualTo(256 << 20);
        assertThat(settings.timeout()).isEqualTo(Duration.ofSeconds(120));
        assertThat(settings.cannotOpen("it", new Exception("why"))).endsWith("spark.ofi4j.target=native:efa: why");
    }

    @ParameterizedTest
    @CsvSource({
        "spark.network.crypto.enabled,            true",
        "spark.authenticate.enableSaslEncryption, true",
        "spark.network.sasl.serverAlwaysEncrypt,  true",
        "spark.ssl.rpc.enabled,                   true",
        "spark.shuffle.manager,                   sort",
        "spark.plugins,                           some.Other",
        "spark.shuffle.io.connectionTimeout,      0s",
        "spark.ofi4j.targte,                      java:efa",
        "spark.ofi4j.maxRegisteredMemory,         256",
        "spark.ofi4j.maxRegisteredMemory,         65g",
        "spark.ofi4j.maxRegisteredMemory,         plenty",
        "spark.ofi4j.diskThreads,                 0",
        "spark.ofi4j.openOnDriver,                perhaps"
    })
    void aSettingThatCannotBeHonouredIsRefusedByName(String key, String value) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Settings.check(conf.set(key, value)))
                .withMessageContaining(key);
    }

    @Test
    void eachExecutorFillsInItsOwnPartsOfTheTarget() {
        Settings settings = Settings.check(conf.set("spark.ofi4j.target", "java:efa,bind={host},seed={executor}"));
        try (Domain domain = settings.open("127.0.0.1", "17")) {
            assertThat(domain).hasToString("java:efa,bind=127.0.0.1,seed=17");
        }
    }
}
