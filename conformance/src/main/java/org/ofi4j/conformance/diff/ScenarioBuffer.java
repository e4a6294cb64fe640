package org.ofi4j.conformance.diff;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import org.ofi4j.Access;
import org.ofi4j.Domain;
import org.ofi4j.Region;

/** The memory of an operation or a region: segments with untouched bytes around them, and a content from its name. */
final class ScenarioBuffer {
    private static final int MARGIN = 16;
    private static final int STARTS = 1 << 16;

    /** No content has this byte, so it shows where a buffer was read after the program got it back. */
    private static final byte FILLER = -1;

    private static final ByteBuffer CONTENT = content();

    final Region region;

    private final ByteBuffer bytes;
    private final ByteBuffer original;
    private final int[] lengths;
    private final int margin;
    private boolean overwritten;

    /** Registers the next bytes of an arena. A remote region has its margins outside the registration. */
    ScenarioBuffer(Domain domain, ByteBuffer arena, Step step) {
        lengths = step.segments();
        int size = footprint(lengths);
        bytes = arena.slice(arena.position(), size).order(ByteOrder.LITTLE_ENDIAN);
        arena.position(arena.position() + size);
        original = CONTENT.slice(new Random(step.name(0).hashCode()).nextInt(STARTS - 1), size);
        bytes.put(0, original, 0, size);
        if (step.verb() == Verb.REGION) {
            margin = MARGIN;
            region = domain.register(bytes.slice(MARGIN, lengths[0]), rights(step.text(Key.RIGHTS, "")));
        } else {
            margin = 0;
            region = domain.register(bytes);
        }
    }

    private static Access[] rights(String word) {
        return switch (word) {
            case "none" -> new Access[0];
            case "read" -> new Access[] {Access.REMOTE_READ};
            case "write" -> new Access[] {Access.REMOTE_WRITE};
            default -> Access.values();
        };
    }

    /** Random bytes, of which none makes a floating-point number infinite or not a number. */
    private static ByteBuffer content() {
        byte[] content = new byte[Key.MAX_SIZE_BYTES + 2 * STARTS];
        new Random(0).nextBytes(content);
        for (int i = 0; i < content.length; i++) {
            content[i] = (content[i] & 0x7f) == 0x7f ? 0 : content[i];
        }
        return ByteBuffer.wrap(content).asReadOnlyBuffer();
    }

    /** What it takes of an arena: a multiple of 16, so that atomics are aligned. */
    static int footprint(int[] lengths) {
        return (IntStream.of(lengths).sum() + MARGIN * (lengths.length + 2) - 1) & -MARGIN;
    }

    /** Where a segment starts in the region. */
    int offset(int segment) {
        return start(segment) - margin;
    }

    private int start(int segment) {
        int start = MARGIN;
        for (int i = 0; i < segment; i++) {
            start += lengths[i] + MARGIN;
        }
        return start;
    }

    /** Some bytes of a segment, as they are. */
    ByteBuffer now(int segment, int from, int length) {
        return bytes.slice(start(segment) + from, length).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Some bytes of a segment, as they were at first. */
    ByteBuffer atFirst(int segment, int from, int length) {
        return original.slice(start(segment) + from, length);
    }

    /** A copy of its segments in a row, as they are or as they were at first. */
    ByteBuffer joined(boolean atFirst) {
        ByteBuffer joined = ByteBuffer.allocate(IntStream.of(lengths).sum());
        for (int i = 0; i < lengths.length; i++) {
            joined.put(atFirst ? atFirst(i, 0, lengths[i]) : now(i, 0, lengths[i]));
        }
        return joined.flip();
    }

    /** Uses the memory for something else, as a program may once it has it back. */
    void overwrite() {
        overwritten = true;
        bytes.put(0, filler());
    }

    boolean isOverwritten() {
        return overwritten;
    }

    boolean keptItsFiller() {
        return bytes.equals(ByteBuffer.wrap(filler()));
    }

    private byte[] filler() {
        byte[] filler = new byte[bytes.capacity()];
        Arrays.fill(filler, FILLER);
        return filler;
    }

    /** Where it has changed, counted from its first segment, with a checksum. */
    String describe() {
        int first = bytes.mismatch(original);
        if (first < 0) {
            return "unchanged";
        }
        int last = bytes.capacity() - 1;
        while (last > first && bytes.get(last) == original.get(last)) {
            last--;
        }
        return "changed " + (first - MARGIN) + ".." + (last - MARGIN) + " crc=" + checksum();
    }

    String checksum() {
        CRC32 crc = new CRC32();
        crc.update(bytes.duplicate());
        return Long.toHexString(crc.getValue());
    }
}
