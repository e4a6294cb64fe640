package org.ofi4j.emulation.device;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The byte vectors that the soft device is held to as well. */
class WireVectorsTest {
    private static final String FIELDS =
            "type flags status length sequence ack source_qp destination_qp qkey data key address total";

    private static Stream<Map<String, String>> vectors(String kind) throws IOException {
        return Files.readAllLines(Path.of(System.getProperty("ofi4j.root"), "docs", "wire-vectors.txt")).stream()
                .filter(line -> line.startsWith(kind + " "))
                .map(line -> Stream.of(line.split(" "))
                        .skip(1)
                        .collect(Collectors.toMap(word -> word.split("=")[0], word -> word.split("=")[1])));
    }

    static Stream<Map<String, String>> gids() throws IOException {
        return vectors("gid");
    }

    static Stream<Map<String, String>> headers() throws IOException {
        return vectors("header");
    }

    static Stream<Map<String, String>> badHeaders() throws IOException {
        return vectors("bad");
    }

    private static ByteBuffer bytes(Map<String, String> vector) {
        return ByteBuffer.wrap(HexFormat.of().parseHex(vector.get("bytes"))).order(ByteOrder.LITTLE_ENDIAN);
    }

    @ParameterizedTest
    @MethodSource("gids")
    void gidsMatch(Map<String, String> vector) {
        Gid gid = Gid.read(bytes(vector), 0);
        ByteBuffer written = ByteBuffer.allocate(Gid.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        gid.write(written, 0);

        assertThat(gid.address()).hasToString(vector.get("host") + ":" + vector.get("port"));
        assertThat(gid.incarnation()).isEqualTo(HexFormat.fromHexDigitsToLong(vector.get("incarnation")));
        assertThat(written).isEqualTo(bytes(vector));
    }

    @ParameterizedTest
    @MethodSource("headers")
    void headersMatch(Map<String, String> vector) {
        FrameHeader frame = new FrameHeader();
        assertThat(frame.read(bytes(vector), 0, FrameHeader.BYTES)).isTrue();
        ByteBuffer written = ByteBuffer.allocate(FrameHeader.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        frame.write(written, 0);

        assertThat(written).isEqualTo(bytes(vector));
        assertThat(List.of(
                        "" + frame.type,
                        "" + frame.flags,
                        "" + frame.status,
                        "" + frame.length,
                        "" + frame.sequence,
                        "" + frame.ack,
                        "" + frame.sourceQp,
                        "" + frame.destinationQp,
                        Integer.toUnsignedString(frame.qkey),
                        Integer.toUnsignedString(frame.data),
                        Integer.toUnsignedString(frame.key),
                        "" + frame.address,
                        "" + frame.total))
                .isEqualTo(Stream.of(FIELDS.split(" "))
                        .map(name -> vector.getOrDefault(name, "0"))
                        .toList());
    }

    @ParameterizedTest
    @MethodSource("badHeaders")
    void badHeadersAreRefused(Map<String, String> vector) {
        assertThat(new FrameHeader().read(bytes(vector), 0, FrameHeader.BYTES)).isFalse();
    }
}
