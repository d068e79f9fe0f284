package cornu;

import ij.CompositeImage;
import ij.IJ;
import ij.ImagePlus;
import ij.ImageStack;
import ij.Undo;
import ij.plugin.ContrastEnhancer;
import java.awt.Rectangle;
import java.lang.reflect.Array;
import java.util.Arrays;

/** An output's frames as ImageJ holds them: to show in a window, or to put in the input's place. */
final class ResultImage {
    /** The share of pixels, in percent, that the first display range may leave out. */
    private static final double SATURATED = 0.35;

    private final Planes planes;
    /** Both are null if the operation takes no image. */
    private final StackFrames source;
    private final Selection selection;
    private final boolean isColour;

    ResultImage(Planes planes, StackFrames source, Selection selection) {
        this.planes = planes;
        this.source = source;
        this.selection = selection;
        isColour = planes.format.sample == Format.Sample.UINT8 && planes.format.channels == 3;
    }

    /** Whether each pixel lies where one of the input does. */
    boolean isOnInputGrid() {
        return source != null && source.window.width == planes.format.width
            && source.window.height == planes.format.height;
    }

    private int channels() {
        return isColour ? 1 : planes.format.channels;
    }

    private Object slice(int index) {
        if (!isColour) return planes.arrays.get(index);
        int[] colours = new int[planes.format.width * planes.format.height];
        Arrays.fill(colours, 0xff000000);
        for (int channel = 0; channel < 3; channel++) {
            byte[] levels = (byte[]) planes.arrays.get(3 * index + channel);
            for (int i = 0; i < colours.length; i++)
                colours[i] |= (levels[i] & 0xff) << 8 * (2 - channel);
        }
        return colours;
    }

    ImagePlus toImage(String title) {
        boolean cut = isOnInputGrid() && !selection.isAll();
        Rectangle area =
            cut ? selection.bounds : new Rectangle(planes.format.width, planes.format.height);
        ImageStack stack = new ImageStack(area.width, area.height);
        for (int i = 0; i < planes.frames() * channels(); i++)
            stack.addSlice(label(i / channels()), cut ? cutOut(slice(i)) : slice(i));
        ImagePlus image = new ImagePlus(title, stack);
        arrange(image);
        if (image.getBitDepth() > 8 && !isColour)
            new ContrastEnhancer().stretchHistogram(image.getProcessor(), SATURATED);
        if (image.getNChannels() > 1) image = new CompositeImage(image, IJ.GRAYSCALE);
        Calibrations.write(planes.metadata, isOnInputGrid() ? source.image : null, image);
        if (planes.metadata.quantity != null && image.getBitDepth() == 32 && channels() == 1)
            ColourScale.apply(image, planes.metadata.quantity);
        image.getCalibration().xOrigin -= area.x;
        image.getCalibration().yOrigin -= area.y;
        return image;
    }

    /** The selection's bounds, with NaN or 0 outside it. */
    private Object cutOut(Object pixels) {
        Rectangle bounds = selection.bounds;
        Object part =
            Array.newInstance(pixels.getClass().getComponentType(), bounds.width * bounds.height);
        if (part instanceof float[]) Arrays.fill((float[]) part, Float.NaN);
        selection.copy(pixels, source.window, part, bounds);
        return part;
    }

    /** How many results each input frame gave, such as planes; 1 unless that is a whole number. */
    private int perFrame() {
        return source != null && planes.frames() % source.count() == 0
            ? planes.frames() / source.count()
            : 1;
    }

    private String label(int frame) {
        double step = planes.metadata.get(Metadata.Z_STEP), first = planes.metadata.get(Metadata.Z);
        double z = Double.isNaN(step) ? first : first + frame % perFrame() * step;
        return Double.isNaN(z) ? null : "z=" + Units.formatLength(z, "");
    }

    private void arrange(ImagePlus image) {
        int count = planes.frames();
        ImagePlus input = source == null ? null : source.image;
        boolean isTime =
            planes.metadata.get(Metadata.INTERVAL) > 0 || input != null && input.getNFrames() > 1;
        if (input != null && channels() == 1 && count == source.count()
            && count == input.getStackSize())
            image.setDimensions(input.getNChannels(), input.getNSlices(), input.getNFrames());
        else if (perFrame() > 1)
            image.setDimensions(channels(), perFrame(), source.count());
        else
            image.setDimensions(channels(), isTime ? 1 : count, isTime ? count : 1);
        image.setOpenAsHyperStack(image.getNDimensions() > 3);
    }

    /** All that can fail comes before the first pixel changes. */
    void replaceInput() {
        Format from = planes.format, to = source.format();
        if (!isOnInputGrid() || planes.frames() != source.count() || from.sample != to.sample
            || from.channels != to.channels)
            throw new CornuException(
                "replace: the result differs from the image in size, type or number of slices");
        Object[] slices = new Object[source.count()];
        Arrays.setAll(slices, this::slice);
        ImagePlus image = source.image;
        if (slices.length == 1) {
            image.getProcessor().snapshot();
            Undo.setup(Undo.FILTER, image);
        } else {
            Undo.reset();
        }
        for (int i = 0; i < slices.length; i++)
            selection.copy(slices[i], source.window, image.getStack().getPixels(source.slices[i]),
                selection.whole);
        image.changes = true;
        image.updateAndDraw();
    }
}
