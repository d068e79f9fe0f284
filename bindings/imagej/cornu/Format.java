package cornu;

import java.nio.ByteBuffer;

/** The type and size of a frame. Its channels are interleaved. */
final class Format {
    /** In the order of cornu_dtype. A complex value counts as two float channels. */
    enum Sample {
        UINT8(1),
        UINT16(2),
        UINT32(4),
        INT8(1),
        INT16(2),
        INT32(4),
        FLOAT32(4),
        FLOAT64(8);

        final int bytes;

        Sample(int bytes) {
            this.bytes = bytes;
        }
    }

    private static final int COMPLEX64 = 8, HEIGHT = 1, WIDTH = 2, CHANNELS = 3;

    final Sample sample;
    final int width, height, channels;

    Format(Sample sample, long width, long height, long channels) {
        if ((double) width * height * channels * sample.bytes > Integer.MAX_VALUE)
            throw new CornuException(
                "a frame of " + width + "x" + height + " pixels is over Java's limit of 2 GB");
        this.sample = sample;
        this.width = (int) width;
        this.height = (int) height;
        this.channels = (int) channels;
    }

    static Format ofArray(long array) {
        int dtype = Native.arrayDtype(array);
        boolean complex = dtype == COMPLEX64;
        return new Format(complex ? Sample.FLOAT32 : Sample.values()[dtype],
            Native.arrayExtent(array, WIDTH), Native.arrayExtent(array, HEIGHT),
            Native.arrayExtent(array, CHANNELS) * (complex ? 2 : 1));
    }

    int bytes() {
        return width * height * channels * sample.bytes;
    }

    float read(ByteBuffer pixels, int index) {
        int at = index * sample.bytes;
        switch (sample) {
        case UINT8: return pixels.get(at) & 0xff;
        case UINT16: return pixels.getShort(at) & 0xffff;
        case UINT32: return pixels.getInt(at) & 0xffffffffL;
        case INT8: return pixels.get(at);
        case INT16: return pixels.getShort(at);
        case INT32: return pixels.getInt(at);
        case FLOAT32: return pixels.getFloat(at);
        default: return (float) pixels.getDouble(at);
        }
    }
}
