package cornu;

import ij.ImagePlus;
import ij.ImageStack;
import ij.measure.Calibration;
import java.awt.Rectangle;
import java.nio.ByteBuffer;
import java.util.stream.IntStream;

/** Slices of an ImageJ stack as an input. Virtual stacks are read a slice at a time. */
final class StackFrames implements Frames {
    enum Extent {
        CURRENT,
        /** Through time, or depth if there is no time, at the channel and depth that are shown. */
        SERIES,
        ALL
    }

    final ImagePlus image;
    final Rectangle window;
    /** The stack index of each frame, from 1. */
    final int[] slices;
    /** What tables call the first frame, from 0. */
    final int firstFrame;

    private final ImageStack stack;
    private final Metadata metadata;
    private final Format format;
    /** What each stored value stands for; null to take them as they are. */
    private final float[] values;

    StackFrames(ImagePlus image, Extent extent, Rectangle window, boolean calibrated) {
        this.image = image;
        this.window = window;
        stack = image.getStack();
        slices = choose(image, extent);
        firstFrame = extent != Extent.CURRENT ? 0 : placeInSeries(image);
        metadata = Calibrations.read(image);
        Calibration scale = image.getCalibration();
        values = calibrated && scale.calibrated() ? scale.getCTable() : null;
        int bits = image.getBitDepth();
        Format.Sample sample = values != null || bits == 32 ? Format.Sample.FLOAT32
            : bits == 16                                    ? Format.Sample.UINT16
                                                            : Format.Sample.UINT8;
        format = new Format(sample, window.width, window.height, bits == 24 ? 3 : 1);
    }

    /** The series that holds these slices. */
    StackFrames series() {
        return new StackFrames(image, Extent.SERIES, window, values != null);
    }

    private static int placeInSeries(ImagePlus image) {
        return (image.getNFrames() > 1 ? image.getT() : image.getZ()) - 1;
    }

    private static int[] choose(ImagePlus image, Extent extent) {
        if (extent == Extent.CURRENT) return new int[] {image.getCurrentSlice()};
        if (extent == Extent.ALL) return IntStream.rangeClosed(1, image.getStackSize()).toArray();
        int channel = image.getC(), depth = image.getZ();
        if (image.getNFrames() > 1)
            return IntStream.rangeClosed(1, image.getNFrames())
                .map(time -> image.getStackIndex(channel, depth, time))
                .toArray();
        return IntStream.rangeClosed(1, image.getNSlices())
            .map(slice -> image.getStackIndex(channel, slice, 1))
            .toArray();
    }

    @Override
    public Format format() {
        return format;
    }

    @Override
    public int count() {
        return slices.length;
    }

    @Override
    public Metadata metadata() {
        return metadata;
    }

    @Override
    public void fill(int index, ByteBuffer pixels) {
        Object source = stack.getPixels(slices[index]);
        if (source == null)
            throw new CornuException(
                "slice " + slices[index] + " of " + image.getTitle() + " could not be read");
        for (int y = window.y; y < window.y + window.height; y++)
            putRow(source, y * stack.getWidth() + window.x, pixels);
    }

    private void putRow(Object source, int start, ByteBuffer pixels) {
        int width = window.width, end = pixels.position() + format.bytes() / window.height;
        if (source instanceof int[])
            putColours((int[]) source, start, pixels);
        else if (values != null)
            putValues(source, start, pixels);
        else if (source instanceof byte[])
            pixels.put((byte[]) source, start, width);
        else if (source instanceof short[])
            pixels.asShortBuffer().put((short[]) source, start, width);
        else
            pixels.asFloatBuffer().put((float[]) source, start, width);
        pixels.position(end);
    }

    private void putColours(int[] colours, int start, ByteBuffer pixels) {
        for (int i = start; i < start + window.width; i++)
            pixels.put((byte) (colours[i] >> 16))
                .put((byte) (colours[i] >> 8))
                .put((byte) colours[i]);
    }

    private void putValues(Object source, int start, ByteBuffer pixels) {
        for (int i = start; i < start + window.width; i++)
            pixels.putFloat(values[source instanceof byte[] ? ((byte[]) source)[i] & 0xff
                                                            : ((short[]) source)[i] & 0xffff]);
    }
}
