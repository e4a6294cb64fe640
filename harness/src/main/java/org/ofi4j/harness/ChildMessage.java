package org.ofi4j.harness;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A message between a child JVM and its parent. It travels as one line, with its fields in Base64, so that no text can
 * break it. A field is a text, which is cut to 16,384 characters, or a serializable record.
 */
public record ChildMessage(String kind, List<String> fields) {
    private static final String START = "@ofi4j ";
    private static final String END = " @";
    private static final int MAX_FIELD_CHARS = 16_384;

    /** The field with this index. */
    public String field(int index) {
        return fields.get(index);
    }

    /** The record with this index. Only a process's own parent or child can have sent it. */
    @SuppressWarnings("BanSerializableRead")
    public <T extends Record & Serializable> T field(int index, Class<T> type) {
        byte[] bytes = field(index).getBytes(ISO_8859_1);
        try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(bytes))) {
            return type.cast(in.readObject());
        } catch (IOException | ClassNotFoundException e) {
            throw new IllegalStateException("a message " + kind + " holds no " + type.getSimpleName(), e);
        }
    }

    /** The line, with its line break. A list among the fields stands for its elements. */
    static byte[] encode(String kind, Object... fields) {
        assert kind.matches("\\w+") : kind;
        StringBuilder line = new StringBuilder(START).append(kind);
        for (Object field : fields) {
            for (Object element : field instanceof List<?> list ? list : List.of(field)) {
                line.append(' ')
                        .append(Base64.getEncoder()
                                .encodeToString(textOf(element).getBytes(UTF_8)));
            }
        }
        return line.append(END).append('\n').toString().getBytes(UTF_8);
    }

    private static String textOf(Object field) {
        if (!(field instanceof Record && field instanceof Serializable)) {
            String text = field.toString();
            return text.length() > MAX_FIELD_CHARS ? text.substring(0, MAX_FIELD_CHARS) + "..." : text;
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(field);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toString(ISO_8859_1);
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
