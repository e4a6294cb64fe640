package org.ofi4j.conformance.runner.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ofi4j.Domain;
import org.ofi4j.Guard;
import org.ofi4j.QueueOptions;
import org.ofi4j.conformance.fixture.StoppedByGuard;

/** Rules for the runner's own tests. */
class SampleRules {
    private String target;

    @RegisterExtension
    final BeforeEachCallback readTarget = context ->
            target = context.getConfigurationParameter("ofi4j.on").orElseThrow().replaceFirst(".*\\+", "");

    @ParameterizedTest(name = "it''s {0}")
    @CsvSource({"first,1", "unlucky a,13", "unlucky b,13", "unlucky c,13", "last,2"})
    void size1_opensAQueue(String name, int size) {
        try (Domain domain = Domain.open(target)) {
            assertThat(domain.completionQueue(new QueueOptions().size(size)).tryWait())
                    .as(name)
                    .isTrue();
        }
    }

    @Test
    void size2_needsWhatIsMissing() {
        assumeTrue(target.isEmpty(), "the target lacks LUCK");
    }

    @Test
    void size10_comesAfterTheOthers() {
        assertThat(target).contains("sample").doesNotEndWith("seed=1");
    }

    @Test
    void spare1_isSpared() {
        throw new StoppedByGuard(Guard.DEFER_LOCAL_CLOSE);
    }
}
