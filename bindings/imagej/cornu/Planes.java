package cornu;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/** The frames of an output, in Java's memory: a byte[], short[] or float[] for each channel. */
final class Planes {
    final Format format;
    /** Of the first frame. */
    final Metadata metadata;
    /** The channels of the first frame, then those of the second, and so on. */
    final List<Object> arrays = new ArrayList<>();

    Planes(Format format, Metadata metadata) {
        this.format = format;
        this.metadata = metadata;
    }

    int frames() {
        return arrays.size() / format.channels;
    }

    void append(long context, long array) {
        Format next = Format.ofArray(array);
        if (next.sample != format.sample || next.width != format.width
            || next.height != format.height || next.channels != format.channels)
            throw new CornuException("the results differ in size or type, so they make no stack");
        for (int frame = 0; frame < Native.arrayExtent(array, 0); frame++) {
            ByteBuffer pixels = Native.arrayFrame(context, array, frame, format.bytes());
            pixels.order(ByteOrder.nativeOrder());
            for (int channel = 0; channel < format.channels; channel++)
                arrays.add(copyChannel(pixels, channel));
        }
    }

    private Object copyChannel(ByteBuffer pixels, int channel) {
        int count = format.width * format.height, step = format.channels;
        if (format.sample == Format.Sample.UINT8) {
            byte[] plane = new byte[count];
            if (step == 1)
                pixels.get(plane);
            else
                for (int i = 0; i < count; i++) plane[i] = pixels.get(i * step + channel);
            return plane;
        }
        if (format.sample == Format.Sample.UINT16) {
            short[] plane = new short[count];
            if (step == 1)
                pixels.asShortBuffer().get(plane);
            else
                for (int i = 0; i < count; i++)
                    plane[i] = pixels.getShort(2 * (i * step + channel));
            return plane;
        }
        float[] plane = new float[count];
        if (step == 1 && format.sample == Format.Sample.FLOAT32)
            pixels.asFloatBuffer().get(plane);
        else
            for (int i = 0; i < count; i++) plane[i] = format.read(pixels, i * step + channel);
        return plane;
    }
}
