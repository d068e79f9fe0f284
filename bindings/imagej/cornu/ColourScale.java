package cornu;

import ij.IJ;
import ij.ImagePlus;
import ij.gui.ImageRoi;
import ij.gui.Overlay;
import ij.gui.TextRoi;
import ij.process.ByteProcessor;
import ij.process.ColorProcessor;
import ij.process.LUT;
import java.awt.Color;
import java.awt.Font;

/** Shows a map of a named quantity in colour, with its unit. The values stay as they are. */
final class ColourScale {
    /** Samples of viridis, by Smith and van der Walt (CC0), as in the command's pictures. */
    private static final int[] STOPS = {0x440154, 0x482173, 0x433e85, 0x38588c, 0x2d708e, 0x25858e,
        0x1e9b8a, 0x2ab07f, 0x52c569, 0x86d549, 0xc2df23, 0xfde725};
    private static final int SHADES = 256;

    /** In pixels. A bar would hide too much of a smaller map. */
    private static final int LEAST_SIDE = 160;

    private ColourScale() {}

    static void apply(ImagePlus map, String quantity) {
        double low = map.getDisplayRangeMin(), high = map.getDisplayRangeMax();
        map.setLut(table());
        map.setDisplayRange(low, high);
        map.getCalibration().setValueUnit(quantity);
        if (Math.min(map.getWidth(), map.getHeight()) >= LEAST_SIDE)
            map.setOverlay(bar(map.getWidth(), quantity, low, high));
    }

    private static LUT table() {
        byte[][] levels = new byte[3][SHADES];
        for (int shade = 0; shade < SHADES; shade++) {
            double place = shade * (STOPS.length - 1.0) / (SHADES - 1);
            int below = Math.min((int) place, STOPS.length - 2);
            for (int channel = 0, shift = 16; channel < 3; channel++, shift -= 8)
                levels[channel][shade] =
                    (byte) Math.round((below + 1 - place) * (STOPS[below] >> shift & 0xff)
                        + (place - below) * (STOPS[below + 1] >> shift & 0xff));
        }
        return new LUT(levels[0], levels[1], levels[2]);
    }

    /** For the first display range, in the top left corner. */
    private static Overlay bar(int mapWidth, String quantity, double low, double high) {
        int size = Math.max(9, mapWidth / 50), length = 14 * size;
        ColorProcessor panel = new ColorProcessor(length + size, 9 * size / 2);
        panel.setColor(Color.WHITE);
        panel.fill();
        ByteProcessor ramp = new ByteProcessor(length, size);
        for (int i = 0; i < length * size; i++) ramp.set(i, i % length * SHADES / length);
        ramp.setLut(table());
        panel.insert(ramp.convertToRGB(), size / 2, 7 * size / 4);
        Overlay overlay = new Overlay(new ImageRoi(0, 0, panel));
        Font font = new Font(Font.SANS_SERIF, Font.PLAIN, size);
        int digits = (int) Math.max(0, Math.min(9, 2 - Math.floor(Math.log10(high - low))));
        String top = IJ.d2s(high, digits);
        panel.setFont(font);
        TextRoi[] labels = {new TextRoi(size / 2, size / 4, quantity, font),
            new TextRoi(size / 2, 3 * size, IJ.d2s(low, digits), font),
            new TextRoi(size / 2 + length - panel.getStringWidth(top), 3 * size, top, font)};
        for (TextRoi label : labels) {
            label.setStrokeColor(Color.BLACK);
            overlay.add(label);
        }
        return overlay;
    }
}
