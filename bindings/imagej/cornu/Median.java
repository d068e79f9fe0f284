package cornu;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** The median of a stack, pixel by pixel, by the rules that docs/recordings.md gives for files. */
final class Median implements Frames {
    private static final int FEWEST_SAMPLES = 15, MOST_SAMPLES = 101, MOST_SAMPLE_BYTES = 1 << 30;

    /** A frame with less of the mean light missed its laser pulse, and holds only noise. */
    private static final double LEAST_LIGHT = 0.1;

    private final Format format;
    private final List<ByteBuffer> samples = new ArrayList<>();
    private final float[] dark;
    private final float[] gains;

    private Median(Frames frames) {
        format = frames.format();
        int affordable = Math.max(FEWEST_SAMPLES, MOST_SAMPLE_BYTES / format.bytes());
        int count = Math.min(frames.count(), Math.min(affordable, MOST_SAMPLES));
        for (long i = 0; i < count; i++)
            samples.add(read(frames, (int) (i * (frames.count() - 1) / (count - 1))));
        dark = new float[format.samples()];
        gains = new float[count];
        Arrays.fill(gains, 1);
    }

    /** Of two frames or more. */
    static Frames of(Frames frames) {
        return new Median(frames);
    }

    /** The same, with each frame's light scaled to the mean. The dark frame may be null. */
    static Frames ofLit(Frames frames, Frames dark) {
        Median median = new Median(frames);
        double darkLevel = 0;
        if (dark != null && dark.format().samples() == median.dark.length) {
            ByteBuffer pixels = read(dark, 0);
            for (int i = 0; i < median.dark.length; i++)
                median.dark[i] = dark.format().read(pixels, i);
            darkLevel = level(dark.format(), pixels);
        }
        median.steady(darkLevel);
        return median;
    }

    private static ByteBuffer read(Frames frames, int index) {
        ByteBuffer pixels = ByteBuffer.allocate(frames.format().bytes());
        frames.fill(index, pixels.order(ByteOrder.nativeOrder()));
        return pixels;
    }

    private static double level(Format format, ByteBuffer pixels) {
        double sum = 0, finite = 0;
        for (int i = 0; i < format.samples(); i++) {
            float value = format.read(pixels, i);
            if (!Float.isFinite(value)) continue;
            sum += value;
            finite++;
        }
        return finite > 0 ? sum / finite : 0;
    }

    private void steady(double darkLevel) {
        double[] light = samples.parallelStream()
                             .mapToDouble(pixels -> level(format, pixels) - darkLevel)
                             .toArray();
        double mean = Arrays.stream(light).sum() / light.length;
        if (!(mean > 0)) return;
        List<ByteBuffer> all = new ArrayList<>(samples);
        samples.clear();
        for (int i = 0; i < light.length; i++) {
            if (light[i] <= LEAST_LIGHT * mean) continue;
            gains[samples.size()] = (float) (mean / light[i]);
            samples.add(all.get(i));
        }
    }

    @Override
    public Format format() {
        return new Format(Format.Sample.FLOAT32, format.width, format.height, format.channels);
    }

    @Override
    public int count() {
        return 1;
    }

    @Override
    public void fill(int index, ByteBuffer pixels) {
        IntStream.range(0, format.height).parallel().forEach(row -> fillRow(row, pixels));
    }

    private void fillRow(int row, ByteBuffer pixels) {
        int length = format.width * format.channels, count = samples.size();
        float[] values = new float[count];
        for (int i = row * length; i < (row + 1) * length; i++) {
            for (int frame = 0; frame < count; frame++)
                values[frame] = (format.read(samples.get(frame), i) - dark[i]) * gains[frame];
            Arrays.sort(values);
            float middle = 0.5f * (values[(count - 1) / 2] + values[count / 2]);
            pixels.putFloat(Float.BYTES * i, middle + dark[i]);
        }
    }
}
