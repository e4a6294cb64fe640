package org.ofi4j.bench.report;

import java.math.BigDecimal;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeSet;

/**
 * Draws figures against size as SVG, on logarithmic axes. Each panel is one run, because only lines of one run can be
 * compared.
 */
public final class Plot {
    private static final int COLUMNS = 3;
    private static final int WIDTH = 340;
    private static final int HEIGHT = 274;
    private static final int HEADING = 36;
    private static final int LEFT = 52;
    private static final int RIGHT = WIDTH - 18;
    private static final int TOP = 28;
    private static final int BOTTOM = HEIGHT - 62;
    private static final int LEGEND_LINE = 16;
    /** From the palette of Okabe and Ito, which the colour-blind can tell apart. */
    private static final List<String> COLOURS = List.of("#d55e00", "#0072b2", "#009e73", "#cc79a7");

    private static final List<String> TICKS = List.of("1", "2", "5");
    private static final int MAX_DECADES_WITH_ALL_TICKS = 3;

    private final StringBuilder svg = new StringBuilder();

    /** Positive figures by size, for each line's name. The first line is ours. */
    public record Panel(String title, Map<String, Map<Long, Double>> lines) {}

    /** Maps the logarithm of a value to a place. */
    private record Axis(double min, double max, double from, double to) {
        double place(double value) {
            return min == max ? (from + to) / 2 : from + (to - from) * Math.log(value / min) / Math.log(max / min);
        }
    }

    private Plot() {}

    public static String draw(String title, List<Panel> panels) {
        Plot plot = new Plot();
        int width = Math.min(COLUMNS, panels.size()) * WIDTH;
        int height = HEADING + (panels.size() + COLUMNS - 1) / COLUMNS * HEIGHT;
        plot.add(
                "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %1$d %2$d'"
                        + " font-family='sans-serif' font-size='11'>",
                width, height);
        plot.add("<title>%s</title><rect width='%d' height='%d' fill='white'/>", escape(title), width, height);
        plot.add("<text x='12' y='24' font-size='16' font-weight='bold'>%s</text>", escape(title));
        for (int i = 0; i < panels.size(); i++) {
            plot.add("<g transform='translate(%d %d)'>", i % COLUMNS * WIDTH, HEADING + i / COLUMNS * HEIGHT);
            plot.panel(panels.get(i));
            plot.add("</g>");
        }
        return plot.svg.append("</svg>\n").toString();
    }

    private void panel(Panel panel) {
        TreeSet<Long> sizes = new TreeSet<>();
        DoubleSummaryStatistics figures = new DoubleSummaryStatistics();
        for (Map<Long, Double> line : panel.lines().values()) {
            sizes.addAll(line.keySet());
            line.values().forEach(figures::accept);
        }
        Axis across = new Axis((double) sizes.first(), (double) sizes.last(), LEFT, RIGHT);
        Axis up = new Axis(figures.getMin() / 1.5, figures.getMax() * 1.5, BOTTOM, TOP);
        add("<text x='%d' y='%d' font-size='12' font-weight='bold'>%s</text>", LEFT, TOP - 8, escape(panel.title()));
        for (long size : sizes) {
            double x = across.place((double) size);
            add("<path d='M%.1f %dV%d' stroke='#e4e4e4'/>", x, TOP, BOTTOM);
            add("<text x='%.1f' y='%d' text-anchor='middle'>%s</text>", x, BOTTOM + 14, bytes(size));
        }
        ticks(up);
        add("<path d='M%d %dV%dH%d' fill='none' stroke='#666'/>", LEFT, TOP, BOTTOM, RIGHT);
        List<String> names = List.copyOf(panel.lines().keySet());
        // Ours is drawn last, so that it lies on top.
        for (int i = names.size() - 1; i >= 0; i--) {
            line(i, names.get(i), panel.lines().getOrDefault(names.get(i), Map.of()), across, up);
        }
    }

    private void ticks(Axis up) {
        boolean few = Math.log10(up.max() / up.min()) <= MAX_DECADES_WITH_ALL_TICKS;
        for (int power = (int) Math.floor(Math.log10(up.min())); power <= Math.log10(up.max()); power++) {
            for (String digit : few ? TICKS : TICKS.subList(0, 1)) {
                BigDecimal tick = new BigDecimal(digit).scaleByPowerOfTen(power);
                if (tick.doubleValue() >= up.min() && tick.doubleValue() <= up.max()) {
                    double y = up.place(tick.doubleValue());
                    add("<path d='M%d %.1fH%d' stroke='#e4e4e4'/>", LEFT, y, RIGHT);
                    add("<text x='%d' y='%.1f' text-anchor='end'>%s</text>", LEFT - 5, y + 4, tick.toPlainString());
                }
            }
        }
    }

    private void line(int index, String name, Map<Long, Double> figures, Axis across, Axis up) {
        String colour = COLOURS.get(index % COLOURS.size());
        String stroke = "fill='none' stroke='" + colour + "' stroke-width='" + (index == 0 ? "2.5" : "1.5") + "'";
        StringBuilder points = new StringBuilder();
        figures.forEach((size, figure) -> {
            double x = across.place((double) size);
            points.append(String.format(Locale.ROOT, "%.1f,%.1f ", x, up.place(figure)));
            add("<circle cx='%.1f' cy='%.1f' r='2.5' fill='%s'/>", x, up.place(figure), colour);
        });
        add("<polyline points='%s' %s/>", points.toString().strip(), stroke);
        int x = LEFT - 30 + index % 2 * (WIDTH / 2 - 12);
        int y = BOTTOM + 34 + index / 2 * LEGEND_LINE;
        add("<path d='M%d %dh14' %s/><text x='%d' y='%d'>%s</text>", x, y - 4, stroke, x + 18, y, escape(name));
    }

    private static String bytes(long size) {
        return size >= 1 << 20 ? (size >> 20) + "M" : size >= 1 << 10 ? (size >> 10) + "K" : size + " B";
    }

    private static String escape(String text) {
        return text.replace("&", "&amp;").replace("<", "&lt;");
    }

    @SuppressWarnings("AnnotateFormatMethod") // the annotation is Error Prone's, which the build does not depend on
    private void add(String format, Object... values) {
        svg.append(String.format(Locale.ROOT, format, values)).append('\n');
    }
}
