package org.ofi4j.bridge;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.ofi4j.Domain;
import org.ofi4j.harness.ChildCommand;
import org.ofi4j.harness.ChildProcess;

@Timeout(120)
class TemporaryFolderTest {
    @Test
    void aMissingOneIsNamedAsTheCause(@TempDir Path folder) throws Exception {
        Pair.open("native:shm,guards=partial").close();
        Path missing = folder.resolve("missing");
        try (ChildProcess child = ChildCommand.java(Opener.class)
                .options("-Djava.io.tmpdir=" + missing)
                .start()) {
            assertThatThrownBy(() -> child.finish(Duration.ofMinutes(1)))
                    .hasMessageContainingAll(
                            "exited with status 1",
                            "native:shm is unavailable: cannot copy a library",
                            "java.io.tmpdir",
                            missing.toString());
        }
    }

    static final class Opener {
        public static void main(String[] arguments) {
            Domain.open("native:shm,guards=partial").close();
        }
    }
}
