package cornu;

import ij.ImagePlus;
import ij.gui.OvalRoi;
import ij.gui.Overlay;
import ij.gui.Roi;
import java.awt.Color;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.Set;
import java.util.stream.Collectors;

/** A ring for each particle, on its own slice. */
final class ParticleOverlay {
    /** The stack index that a ring was drawn for. It also tells rings from the user's own ROIs. */
    private static final String SLICE = "cornu_slice";
    private static final double LEAST_DIAMETER = 3, BLUE_HUE = 2.0 / 3;

    private ParticleOverlay() {}

    /** Replaces the rings of earlier runs on these slices, and keeps the rest of the overlay. */
    static void draw(Table particles, Positions places, StackFrames source) {
        Overlay overlay = without(source.image.getOverlay(), source.slices);
        double[] frames = numbersOrZeros(particles, "frame"), z = numbersOrZeros(particles, "z_um");
        DoubleSummaryStatistics depths =
            Arrays.stream(z).filter(Double::isFinite).summaryStatistics();
        for (int row = 0; row < particles.rows(); row++) {
            double share = (z[row] - depths.getMin()) / (depths.getMax() - depths.getMin());
            Roi ring = ring(places, row);
            ring.setName(String.valueOf(row + 1));
            ring.setStrokeColor(
                Color.getHSBColor((float) (BLUE_HUE * (1 - (share >= 0 ? share : 1))), 1, 1));
            int index = Math.max(0, (int) frames[row] - source.firstFrame);
            position(ring, source.image, source.slices[index]);
            overlay.add(ring);
        }
        source.image.setOverlay(overlay);
    }

    private static double[] numbersOrZeros(Table table, String name) {
        return table.hasNumbers(name) ? table.numbers(name) : new double[table.rows()];
    }

    private static Overlay without(Overlay old, int[] slices) {
        if (old == null) return new Overlay();
        Set<String> redone =
            Arrays.stream(slices).mapToObj(String::valueOf).collect(Collectors.toSet());
        Overlay kept = old.create();
        for (Roi roi : old.toArray())
            if (!redone.contains(roi.getProperty(SLICE))) kept.add(roi);
        return kept;
    }

    private static Roi ring(Positions places, int row) {
        double diameter = places.get("diameter", row);
        if (!(diameter >= LEAST_DIAMETER)) diameter = LEAST_DIAMETER;
        // ImageJ's (0, 0) is the corner of the top-left pixel.
        double corner = 0.5 - diameter / 2;
        return new OvalRoi(
            places.get("x", row) + corner, places.get("y", row) + corner, diameter, diameter);
    }

    private static void position(Roi ring, ImagePlus image, int slice) {
        ring.setProperty(SLICE, String.valueOf(slice));
        int[] place = image.convertIndexToPosition(slice);
        if (image.isHyperStack())
            ring.setPosition(place[0], place[1], place[2]);
        else if (image.getStackSize() > 1)
            ring.setPosition(slice);
    }
}
