package cornu;

import ij.ImagePlus;
import ij.ImageStack;
import ij.process.ImageProcessor;
import ij.process.ShortProcessor;
import java.awt.Rectangle;
import java.util.Arrays;
import java.util.Random;
import java.util.function.Supplier;

/** Times a device from ImageJ's arrays to ImageJ's arrays, with all copies, in milliseconds. */
final class SpeedTest {
    private static final int SIDE = 1024, FRAMES = 16, MOST_ROUNDS = 8;
    private static final double ENOUGH_MS = 250;

    private final ImageProcessor frame = new ShortProcessor(SIDE, SIDE), edges;

    SpeedTest() {
        Random random = new Random(1);
        for (int i = 0; i < SIDE * SIDE; i++) frame.set(i, 1000 + random.nextInt(2000));
        edges = findEdges();
    }

    private ImageProcessor findEdges() {
        ImageProcessor copy = frame.duplicate();
        copy.findEdges();
        return copy;
    }

    /** ImageJ's own Find Edges, on one core. */
    double imageJ() {
        return leastTime(this::findEdges);
    }

    /** Sobel on one frame of a stack. It does little with each byte, so the copies decide. */
    double sobel(String device) {
        try (Operation sobel = new Operation("filter.sobel", device)) {
            sobel.inputFrames(null, stackOf(FRAMES));
            Object result = sobel.run().images.values().iterator().next().arrays.get(FRAMES - 1);
            if (!Arrays.equals((short[]) result, (short[]) edges.getPixels()))
                throw new CornuException("Sobel's result differs from that of Find Edges");
            return leastTime(sobel::run) / FRAMES;
        }
    }

    /** A hologram's minimum image over 32 planes, where the arithmetic decides. */
    double hologram(String device) {
        try (Operation planes = new Operation("holo.reconstruct", device)) {
            planes.set("wavelength", "632.8nm").set("pixel", "10um").set("z", "1mm:32mm:1mm");
            planes.set("kind", "minimum").set("pad", "none").inputFrames(null, stackOf(1));
            planes.run(); // the first run builds the kernels
            return leastTime(planes::run);
        }
    }

    private Frames stackOf(int count) {
        ImageStack stack = new ImageStack(SIDE, SIDE);
        for (int i = 0; i < count; i++) stack.addSlice(frame);
        return new StackFrames(
            new ImagePlus("", stack), StackFrames.Extent.ALL, new Rectangle(SIDE, SIDE), false);
    }

    private static double leastTime(Supplier<?> work) {
        double least = Double.POSITIVE_INFINITY, spent = 0;
        for (int round = 0; round < MOST_ROUNDS && spent < ENOUGH_MS; round++) {
            long began = System.nanoTime();
            work.get();
            double taken = (System.nanoTime() - began) / 1e6;
            least = Math.min(least, taken);
            spent += taken;
        }
        return least;
    }
}
