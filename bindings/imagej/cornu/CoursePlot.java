package cornu;

import ij.gui.Plot;
import java.awt.Color;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** The courses of speckle.regions in ImageJ's own plot window, which can zoom, list and restyle. */
final class CoursePlot {
    /** The command's, after Okabe and Ito. */
    private static final int[] PENS = {
        0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x000000, 0x8c8c8c};

    private CoursePlot() {}

    static Plot of(Table courses, String title) {
        boolean hasTimes = !Double.isNaN(courses.numbers("time_s")[0]);
        boolean isRelative = courses.hasNumbers("relative_flow");
        String unit = courses.texts("flow_unit")[0];
        double[] regions = courses.numbers("region");
        double[] xs = courses.numbers(hasTimes ? "time_s" : "frame");
        double[] ys = courses.numbers(isRelative ? "relative_flow"
                : courses.hasNumbers("flow")     ? "flow"
                                                 : "flow_per_s");
        String[] names = courses.columns.containsKey("name") ? courses.texts("name") : null;
        Plot plot = new Plot(title, hasTimes ? "time (s)" : "frame",
            !isRelative                           ? "flow (" + unit + ")"
                : unit.startsWith("uncalibrated") ? "relative flow (" + unit + ")"
                                                  : "relative flow");
        List<String> legend = new ArrayList<>();
        plot.setLineWidth(2);
        for (double region : Arrays.stream(regions).distinct().toArray()) {
            int[] rows = IntStream.range(0, xs.length).filter(i -> regions[i] == region).toArray();
            plot.setColor(new Color(PENS[legend.size() % PENS.length]));
            plot.add(rows.length > 1 ? "line" : "circle",
                Arrays.stream(rows).mapToDouble(row -> xs[row]).toArray(),
                Arrays.stream(rows).mapToDouble(row -> ys[row]).toArray());
            legend.add(names != null ? names[rows[0]] : "region " + (int) region);
        }
        plot.setLineWidth(1);
        plot.setColor(Color.BLACK);
        plot.setLimitsToFit(false);
        plot.addLegend(String.join("\n", legend));
        return plot;
    }
}
