package org.ofi4j.bridge;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.ofi4j.Domain;

@Timeout(120)
class TemporaryFolderTest {
    @Test
    void aMissingOneIsNamedAsTheCause(@TempDir Path folder) throws Exception {
        Pair.open("native:shm,guards=partial").close();
        Path missing = folder.resolve("missing");
        Process child = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Djava.io.tmpdir=" + missing,
                        "-cp",
                        System.getProperty("java.class.path"),
                        Opener.class.getName())
                .redirectErrorStream(true)
                .start();

        assertThat(new String(child.getInputStream().readAllBytes(), UTF_8))
                .contains("native:shm is unavailable: cannot copy a library", "java.io.tmpdir", missing.toString());
        assertThat(child.waitFor()).isEqualTo(1);
    }

    static final class Opener {
        public static void main(String[] arguments) {
            Domain.open("native:shm,guards=partial").close();
        }
    }
}
