package cornu;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import net.imglib2.RandomAccess;
import net.imglib2.RandomAccessibleInterval;
import net.imglib2.img.array.ArrayImgs;
import net.imglib2.type.numeric.RealType;
import net.imglib2.type.numeric.integer.UnsignedByteType;
import net.imglib2.type.numeric.integer.UnsignedShortType;
import net.imglib2.view.Views;

/**
 * ImgLib2's images as inputs and outputs. Their axes are (x, y), (x, y, frame) or (x, y, channel,
 * frame). No other class needs ImgLib2, so the plugin also runs where it is absent.
 */
public final class ImgLib2 {
    private ImgLib2() {}

    /**
     * Gives any image or view to a port; null is the main one. It is read when the operation runs.
     * Unsigned bytes and shorts keep their type, and all others become floats.
     */
    public static void input(
        Operation operation, String port, RandomAccessibleInterval<? extends RealType<?>> image) {
        operation.inputFrames(port, new ImageFrames(image));
    }

    /** The main output. */
    public static RandomAccessibleInterval<? extends RealType<?>> image(Results results) {
        return image(results, results.mainPort());
    }

    /** An output as unsigned bytes, unsigned shorts or floats, with as few axes as hold it. */
    public static RandomAccessibleInterval<? extends RealType<?>> image(
        Results results, String port) {
        Planes planes = results.images.get(port);
        if (planes == null)
            throw new CornuException(results.origin + " gave no image '" + port + "'");
        long width = planes.format.width, height = planes.format.height;
        Object first = planes.arrays.get(0);
        if (first instanceof byte[])
            return stack(planes, array -> ArrayImgs.unsignedBytes((byte[]) array, width, height));
        if (first instanceof short[])
            return stack(planes, array -> ArrayImgs.unsignedShorts((short[]) array, width, height));
        return stack(planes, array -> ArrayImgs.floats((float[]) array, width, height));
    }

    private static <T extends RealType<T>> RandomAccessibleInterval<T> stack(
        Planes planes, Function<Object, RandomAccessibleInterval<T>> wrap) {
        int channels = planes.format.channels;
        List<RandomAccessibleInterval<T>> all = new ArrayList<>(), frames = new ArrayList<>();
        for (Object array : planes.arrays) all.add(wrap.apply(array));
        if (channels == 1) return all.size() == 1 ? all.get(0) : Views.stack(all);
        for (int first = 0; first < all.size(); first += channels)
            frames.add(Views.stack(all.subList(first, first + channels)));
        return Views.stack(frames);
    }

    private static final class ImageFrames implements Frames {
        private final RandomAccessibleInterval<? extends RealType<?>> image;
        private final int axes;
        private final Format format;

        ImageFrames(RandomAccessibleInterval<? extends RealType<?>> image) {
            this.image = image;
            axes = image.numDimensions();
            if (axes < 2 || axes > 4)
                throw new CornuException("the image has " + axes + " axes; it needs 2, 3 or 4");
            Object pixel = startOf(0).get();
            Format.Sample sample = pixel instanceof UnsignedByteType ? Format.Sample.UINT8
                : pixel instanceof UnsignedShortType                 ? Format.Sample.UINT16
                                                                     : Format.Sample.FLOAT32;
            format = new Format(
                sample, image.dimension(0), image.dimension(1), axes == 4 ? image.dimension(2) : 1);
        }

        private RandomAccess<? extends RealType<?>> startOf(int frame) {
            RandomAccess<? extends RealType<?>> access = image.randomAccess();
            for (int axis = 0; axis < axes; axis++) access.setPosition(image.min(axis), axis);
            if (axes > 2) access.move(frame, axes - 1);
            return access;
        }

        @Override
        public Format format() {
            return format;
        }

        @Override
        public int count() {
            return axes > 2 ? Math.toIntExact(image.dimension(axes - 1)) : 1;
        }

        @Override
        public void fill(int index, ByteBuffer pixels) {
            RandomAccess<? extends RealType<?>> access = startOf(index);
            for (int channel = 0; channel < format.channels; channel++) {
                if (axes == 4) access.setPosition(image.min(2) + channel, 2);
                for (int y = 0; y < format.height; y++) {
                    access.setPosition(image.min(0), 0);
                    access.setPosition(image.min(1) + y, 1);
                    fillRow(access, pixels, y * format.width * format.channels + channel);
                }
            }
        }

        private void fillRow(
            RandomAccess<? extends RealType<?>> access, ByteBuffer pixels, int at) {
            for (int x = 0; x < format.width; x++, at += format.channels) {
                if (x > 0) access.fwd(0);
                float value = access.get().getRealFloat();
                if (format.sample == Format.Sample.UINT8)
                    pixels.put(at, (byte) (int) value);
                else if (format.sample == Format.Sample.UINT16)
                    pixels.putShort(2 * at, (short) (int) value);
                else
                    pixels.putFloat(4 * at, value);
            }
        }
    }
}
