package org.ofi4j.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A message between a child JVM and its parent. It travels as one line, with its fields in Base64, so that no text can
 * break it. Each field is cut to 16,384 characters.
 */
public record ChildMessage(String kind, List<String> fields) {
    private static final String START = "@ofi4j ";
    private static final String END = " @";
    private static final int MAX_FIELD_CHARS = 16_384;

    /** The field with this index. */
    public String field(int index) {
        return fields.get(index);
    }

    /** The line, with its line break. A list among the fields stands for its elements. */
    static byte[] encode(String kind, Object... fields) {
        assert kind.matches("\\w+") : kind;
        StringBuilder line = new StringBuilder(START).append(kind);
        for (Object field : fields) {
            for (Object element : field instanceof List<?> list ? list : List.of(field)) {
                String text = element.toString();
                String cut = text.length() > MAX_FIELD_CHARS ? text.substring(0, MAX_FIELD_CHARS) + "..." : text;
                line.append(' ').append(Base64.getEncoder().encodeToString(cut.getBytes(UTF_8)));
            }
        }
        return line.append(END).append('\n').toString().getBytes(UTF_8);
    }

    /** The message that ends a line, or null if the line is other output, or a crash has cut it short. */
    static @Nullable ChildMessage decode(String line) {
        int start = line.lastIndexOf(START);
        if (start < 0 || !line.endsWith(END) || start + START.length() > line.length() - END.length()) {
            return null;
        }
        String[] words = line.substring(start + START.length(), line.length() - END.length())
                .split(" ", -1);
        try {
            Stream<byte[]> fields = Stream.of(words).skip(1).map(Base64.getDecoder()::decode);
            return new ChildMessage(
                    words[0], fields.map(bytes -> new String(bytes, UTF_8)).toList());
        } catch (IllegalArgumentException e) {
            return null;
        }
    }
}
