package cornu;

import ij.ImagePlus;
import ij.gui.Roi;
import ij.process.ByteProcessor;
import ij.process.ImageProcessor;
import java.awt.Point;
import java.awt.Rectangle;

/** The pixels of an area selection that lie in the image; without one, all of them. */
final class Selection {
    final Rectangle whole, bounds;
    /** Null for a rectangle. Its corner may lie outside the image. */
    private final ImageProcessor mask;
    private final Point maskCorner;

    Selection(ImagePlus image, boolean ignored) {
        Roi area = !ignored && exists(image) ? image.getRoi() : null;
        whole = new Rectangle(image.getWidth(), image.getHeight());
        bounds = area == null ? whole : whole.intersection(area.getBounds());
        mask = area == null ? null : area.getMask();
        maskCorner = area == null ? null : area.getBounds().getLocation();
        if (bounds.isEmpty()) throw new CornuException("the selection lies outside the image");
    }

    static boolean exists(ImagePlus image) {
        return image.getRoi() != null && image.getRoi().isArea();
    }

    boolean isAll() {
        return mask == null && bounds.equals(whole);
    }

    boolean contains(int x, int y) {
        return bounds.contains(x, y)
            && (mask == null || mask.getPixel(x - maskCorner.x, y - maskCorner.y) != 0);
    }

    /**
     * Copies the selected pixels between arrays of one type, each of which covers its rectangle.
     */
    void copy(Object source, Rectangle from, Object target, Rectangle to) {
        int right = bounds.x + bounds.width;
        for (int y = bounds.y; y < bounds.y + bounds.height; y++)
            for (int x = bounds.x; x < right; x++) {
                int start = x;
                if (mask == null) x = right;
                while (contains(x, y)) x++;
                System.arraycopy(source, (y - from.y) * from.width + start - from.x, target,
                    (y - to.y) * to.width + start - to.x, x - start);
            }
    }

    /** An image that is 1 in the selection and 0 elsewhere. */
    ImagePlus asLabels() {
        ByteProcessor labels = new ByteProcessor(whole.width, whole.height);
        for (int y = 0; y < whole.height; y++)
            for (int x = 0; x < whole.width; x++) labels.set(x, y, contains(x, y) ? 1 : 0);
        return new ImagePlus("selection", labels);
    }
}
