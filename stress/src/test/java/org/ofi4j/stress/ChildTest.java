package org.ofi4j.stress;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.Scanner;
import org.junit.jupiter.api.Test;

class ChildTest {
    private static final Duration LIMIT = Duration.ofMinutes(1);

    @Test
    void aHangShowsTheStacksAndAFailureTheOutput() {
        try (Child child = Child.start(Child.command(Parrot.class, List.of("-Dgreeting=hello")))) {
            assertThat(child.expect("says ", LIMIT)).isEqualTo("hello");
            assertThatThrownBy(() -> child.finish(Duration.ZERO)).hasMessageContaining("Parrot.main");
            child.send("3");
            assertThatThrownBy(() -> child.finish(LIMIT)).hasMessageContainingAll("status 3", "says hello");
        }
    }

    static final class Parrot {
        public static void main(String[] arguments) {
            System.out.println("says " + System.getProperty("greeting"));
            System.exit(new Scanner(System.in).nextInt());
        }
    }
}
