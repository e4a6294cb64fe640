package org.ofi4j.conformance.diff;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ofi4j.Guard;

class PlannerTest {
    private static final String OPEN = "open a1;open b1;open a2;region m1 b;";

    private static Plan plan(String fabric, String steps) {
        return Planner.plan(Call.steps(OPEN + steps), Call.supportedBy("sim:" + fabric));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    efa        | send s1 a1 b1;send s2 a1 b1                            | false
                    efa        | send s1 a1 b1;send s2 a2 b1                            | true
                    efa        | send s1 a1 b1;receive r1 b1                            | true
                    efa-direct | receive r1 b1;send s1 a1 b1;send s2 a1 b1              | true
                    efa-direct | send s1 a1 b1;receive r1 b1;send s2 a1 b1              | true
                    efa        | write w1 a1 b1 m1;write w2 a1 b1 m1 at=8               | false
                    efa        | write w1 a1 b1 m1;read g1 a1 b1 m1 at=7                | true
                    efa        | read g1 a1 b1 m1;read g2 a2 b1 m1                      | false
                    efa        | atomic x1 a1 b1 m1;atomic x2 a1 b1 m1                  | false
                    efa        | atomic x1 a1 b1 m1;atomic x2 a2 b1 m1                  | true
                    efa        | write w1 a1 b1 m1;close m1                             | true
                    efa        | hold;write w1 a1 b1 m1;close m1                        | false
                    """)
    void pausesExactlyBeforeARace(String fabric, String steps, boolean barriers) {
        Plan plan = plan(fabric, steps);
        assertThat(plan.barriers.containsKey(plan.scenario.steps().size() - 1)).isEqualTo(barriers);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    efa        | send s1 a1 b2                                 | no earlier step opens b2
                    efa        | receive m1 a1                                 | an earlier step has the name m1
                    efa        | close a1;receive r1 a1                        | its endpoint is closed
                    efa        | write w1 a1 b1 m1 at=4090                     | past the end
                    efa        | peek p1 b1 claim;take t1 p1                   | p1 holds no claimed message
                    efa        | hold;write w1 a1 b1 m1;write w2 a1 b1 m1      | release first
                    efa        | send s1 a1 b1 size=1m;close s1                | a send that waits is open
                    efa        | send s1 a1 b1 size=1m;close a1;receive r1 b1  | sender has closed
                    efa-direct | send s1 a1 b1;send s2 a2 b1                   | may match in any order
                    efa-direct | send s1 a1 b1 tag=1                           | it needs TAGGED
                    efa-direct | send s1 a1 b1 size=9k                         | MESSAGE_SIZE
                    """)
    void refusesWithTheLineAndCause(String fabric, String steps, String cause) {
        assertThatThrownBy(() -> plan(fabric, steps))
                .isInstanceOf(BadScenario.class)
                .hasMessageStartingWith("line " + (5 + steps.split(";", -1).length) + ": ")
                .hasMessageContaining(cause);
    }

    @Test
    void refusesWhatAGuardWould() {
        Supported plain = Call.supportedBy("sim:efa");
        Supported guarded = new Supported(
                "efa", plain.features(), Set.of(Guard.REFUSE_MIXED_RECEIVES), plain.limits(), plain.holds());
        assertThatThrownBy(() -> Planner.plan(Call.steps(OPEN + "receive r1 b1;receive r2 b1 from=a1"), guarded))
                .hasMessageContaining("guard refuses it");
    }

    @Test
    void onlyWhatACloseTouchesIsFree() {
        Plan plan = plan("efa", "hold;write w1 a1 b1 m1;write w2 a1 b1 m1 at=8;close w1;release;write w3 a1 b1 m1");
        assertThat(plan.ops.values().stream().filter(op -> op.free).map(PlannedOp::name))
                .containsExactly("w1");
    }
}
