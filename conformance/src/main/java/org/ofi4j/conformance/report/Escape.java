package org.ofi4j.conformance.report;

import java.util.HexFormat;

/** Makes text from a provider safe to show. */
public final class Escape {
    private Escape() {}

    /** Spells out, as a Java escape, each character that a terminal would obey or that XML forbids. */
    public static String printable(String text) {
        StringBuilder safe = new StringBuilder();
        text.codePoints().forEach(point -> {
            if (point == '\n' || point == '\t' || isVisible(point)) {
                safe.appendCodePoint(point);
            } else {
                for (char unit : Character.toChars(point)) {
                    safe.append("\\u").append(HexFormat.of().toHexDigits(unit));
                }
            }
        });
        return safe.toString();
    }

    private static boolean isVisible(int point) {
        return switch (Character.getType(point)) {
            case Character.CONTROL,
                    Character.FORMAT,
                    Character.SURROGATE,
                    Character.UNASSIGNED,
                    Character.LINE_SEPARATOR,
                    Character.PARAGRAPH_SEPARATOR -> false;
            default -> true;
        };
    }

    /** For the content of an XML or HTML element. */
    static String markup(String text) {
        return printable(text)
                .replace("&", "&amp;")
                .replace("<", "&lt;")
                .replace(">", "&gt;")
                .replace("\"", "&quot;")
                .replace("'", "&#39;");
    }

    /** For an attribute's value, where a parser would turn a plain line break into a space. */
    static String attribute(String text) {
        return markup(text).replace("\n", "&#10;").replace("\t", "&#9;");
    }
}
