package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ofi4j.Capabilities;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;
import org.ofi4j.Feature;

/** What each profile of efa offers. */
class ProfileTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            rdma=none                            | RMA ATOMICS             | []
            rdma=none,guards=partial             | RMA ATOMICS             | []
            profile=2.6                          | RMA DEVICE_READ         | [DEFER_LOCAL_CLOSE]
            profile=2.6,rdma=read                | DEVICE_READ             | [DEFER_LOCAL_CLOSE]
            profile=2.6,rdma=none                | ''                      | [DEFER_LOCAL_CLOSE]
            profile=2.6,guards=partial           | RMA DEVICE_READ ATOMICS | [DEFER_LOCAL_CLOSE]
            profile=2.6,guards=partial,rdma=read | RMA DEVICE_READ ATOMICS | [DEFER_LOCAL_CLOSE, DEFER_KEY_CLOSE]
            """)
    void featuresAndGuards(String keys, String features, String guards) {
        try (Domain domain = Domain.open("sim:efa," + keys, new DomainOptions().unsafeAtomics(true))) {
            Capabilities capabilities = domain.capabilities();
            assertThat(Stream.of(Feature.RMA, Feature.DEVICE_READ, Feature.ATOMICS)
                            .filter(capabilities::has)
                            .map(Feature::name)
                            .collect(Collectors.joining(" ")))
                    .isEqualTo(features);
            assertThat(capabilities.guards().stream().sorted().toList()).hasToString(guards);
            assertThat(capabilities.features()).contains(Feature.KEEP_ALIVE, Feature.KEEP_LONGER);
        }
    }
}
