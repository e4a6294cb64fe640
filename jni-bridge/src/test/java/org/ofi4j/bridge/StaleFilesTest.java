package org.ofi4j.bridge;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class StaleFilesTest {
    private static final String TARGET = "native:shm,guards=partial";

    @Test
    void aNewDomainRemovesTheFilesThatNobodyUses() throws IOException {
        try (Pair pair = new Pair(TARGET)) {
            String address = new String(pair.a.endpoint.address().toBytes(), StandardCharsets.ISO_8859_1);
            Path live =
                    Path.of("/dev/shm", address.replaceFirst("(?s).*://", "").replace("\0", ""));
            // Its name has the id of a process that lives, as one from another container's may.
            Path stale = Files.write(Path.of(live.toString().replaceFirst("\\d+$", "0")), new byte[1]);
            Path foreign = Files.write(Path.of(stale + ".other"), new byte[1]);
            try {
                Pair.open(TARGET).close();

                assertThat(stale).doesNotExist();
                assertThat(live).exists();
                assertThat(foreign).exists();
            } finally {
                Files.deleteIfExists(stale);
                Files.delete(foreign);
            }
        }
    }
}
