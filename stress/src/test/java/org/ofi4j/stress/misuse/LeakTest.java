package org.ofi4j.stress.misuse;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;
import org.ofi4j.harness.ParentProcess;
import org.ofi4j.stress.Child;

/** The report of a dropped domain names the line that made each object. */
class LeakTest {
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    @Test
    void theReportNamesWhereEachObjectWasMade() {
        try (Child child = Child.start(Child.command(Careless.class, List.of("-Duser.language=en")))) {
            assertThat(child.expect("WARNING: LEAK: ", PATIENCE))
                    .startsWith("a domain on java:efa, made at")
                    .contains("Careless.drop(LeakTest.java:");
            assertThat(List.of(child.expect("  ", PATIENCE), child.expect("  ", PATIENCE)))
                    .allMatch(line -> line.contains("Careless.drop(LeakTest.java:"))
                    .anyMatch(line -> line.startsWith("an endpoint"))
                    .anyMatch(line -> line.startsWith("a region of 123 bytes"));
        }
    }

    static final class Careless {
        public static void main(String[] arguments) throws InterruptedException {
            ParentProcess.watch();
            drop();
            while (true) {
                System.gc();
                TimeUnit.MILLISECONDS.sleep(50);
            }
        }

        private static void drop() {
            Domain domain = Domain.open("java:efa", new DomainOptions().recordOrigins(true));
            domain.endpoint(domain.completionQueue());
            domain.allocate(123);
        }
    }
}
