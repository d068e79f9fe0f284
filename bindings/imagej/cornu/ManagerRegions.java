package cornu;

import ij.ImagePlus;
import ij.gui.Roi;
import ij.plugin.frame.RoiManager;
import ij.process.ShortProcessor;
import java.awt.Point;
import java.awt.Rectangle;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The ROI Manager's regions as label images, numbered from 1 in the order of its list. */
final class ManagerRegions {
    static final String TITLE = "ROI Manager";
    private static final int MOST = 65535;

    /** A pixel has one label, so regions that overlap lie in different images. */
    final List<ImagePlus> layers = new ArrayList<>();
    private final List<String> names = new ArrayList<>();

    static boolean exist() {
        RoiManager manager = RoiManager.getInstance2();
        return manager != null && manager.getCount() > 0;
    }

    /** Of each region, the part inside the window counts. */
    ManagerRegions(ImagePlus image, Rectangle window) {
        if (!exist()) throw new CornuException("labels: the ROI Manager is empty");
        RoiManager manager = RoiManager.getInstance2();
        if (manager.getCount() > MOST)
            throw new CornuException("labels: the ROI Manager has over " + MOST + " regions");
        for (Roi roi : manager.getRoisAsArray()) {
            String name = manager.getName(names.size());
            names.add(name);
            Point[] pixels = Arrays.stream(roi.getContainedPoints())
                                 .filter(window::contains)
                                 .toArray(Point[] ::new);
            if (pixels.length == 0)
                throw new CornuException("labels: the region " + name + " lies outside the image");
            ImagePlus layer = layerWithRoom(pixels, image);
            for (Point pixel : pixels) layer.getProcessor().set(pixel.x, pixel.y, names.size());
        }
    }

    private ImagePlus layerWithRoom(Point[] pixels, ImagePlus image) {
        for (ImagePlus layer : layers)
            if (Arrays.stream(pixels).allMatch(at -> layer.getProcessor().get(at.x, at.y) == 0))
                return layer;
        layers.add(new ImagePlus(TITLE, new ShortProcessor(image.getWidth(), image.getHeight())));
        return layers.get(layers.size() - 1);
    }

    /** Joins the results of a run for each layer, and gives their rows the regions' names. */
    Results join(List<Results> runs) {
        Results joined = runs.get(0);
        joined.tables.forEach((port, table) -> {
            if (!table.hasNumbers("region")) return;
            for (Results run : runs.subList(1, runs.size())) table.append(run.table(port));
            table.sortBy("region");
            if (table.hasNumbers("frame")) table.sortBy("frame");
            double[] regions = table.numbers("region");
            Arrays.setAll(table.column("name", Table.Type.TEXT).texts,
                row -> row < regions.length ? names.get((int) regions[row] - 1) : null);
        });
        for (Results run : runs.subList(1, runs.size()))
            for (String warning : run.warnings)
                if (!joined.warnings.contains(warning)) joined.warnings.add(warning);
        return joined;
    }
}
