package org.ofi4j.bridge;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NativeFilesTest {
    @TempDir
    Path root;

    @ParameterizedTest
    @CsvSource({
        // AWS's folder, its fabrics, whether the build has linked one, for native:, for soft:
        "lib64, efa efa-direct, true, aws/lib64, aws/lib64",
        "lib, efa efa-direct, true, aws/lib, aws/lib",
        "lib64, efa, true, aws/lib64, deps",
        "lib64, efa, false, aws/lib64, aws/lib64",
        "elsewhere, efa efa-direct, true, deps, deps"
    })
    void awsComesFirstUnlessItIsTooOldForTheSoftDevice(
            String folder, String fabrics, boolean isLinked, String forNative, String forSoft) throws IOException {
        library("aws/" + folder, fabrics);
        Path linked = isLinked ? library("deps", "efa efa-direct") : null;

        assertThat(NativeFiles.libfabric(false, null, root.resolve("aws"), linked))
                .isEqualTo(root + "/" + forNative + "/libfabric.so.1");
        assertThat(NativeFiles.libfabric(true, "", root.resolve("aws"), linked))
                .isEqualTo(root + "/" + forSoft + "/libfabric.so.1");
    }

    @Test
    void aNamedFileOutranksAll() throws IOException {
        library("aws/lib64", "efa efa-direct");
        Path linked = library("deps", "efa efa-direct");
        String named = library("mine", "efa").toRealPath().toString();

        assertThat(NativeFiles.libfabric(false, named, root.resolve("aws"), linked))
                .isEqualTo(named);
        assertThat(NativeFiles.libfabric(true, named, root.resolve("aws"), linked))
                .isEqualTo(named);
        assertThatThrownBy(() -> NativeFiles.libfabric(false, root.toString(), root.resolve("aws"), linked))
                .hasMessageContainingAll("OFI4J_LIBFABRIC", "not a file");
    }

    @Test
    void withoutAnyTheSystemIsSearched() throws IOException {
        assertThat(NativeFiles.libfabric(true, null, root, null)).isEqualTo("libfabric.so.1");
    }

    private Path library(String folder, String fabrics) throws IOException {
        Path file = Files.createDirectories(root.resolve(folder)).resolve("libfabric.so.1");
        return Files.writeString(file, "\177ELF\377 " + fabrics, ISO_8859_1);
    }
}
