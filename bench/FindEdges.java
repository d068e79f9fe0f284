import ij.IJ;
import ij.ImagePlus;
import ij.process.ImageProcessor;

/**
 * ImageJ's own Find Edges, for tests and timing: ROUNDS FILE.tif... Each result goes to
 * FILE.tif.edges.tif, and the least time in ms to standard output.
 */
public final class FindEdges {
    public static void main(String[] arguments) {
        for (int i = 1; i < arguments.length; i++) {
            ImageProcessor original = IJ.openImage(arguments[i]).getProcessor();
            ImageProcessor edges = original;
            long least = Long.MAX_VALUE;
            for (int round = 0; round < Integer.parseInt(arguments[0]); round++) {
                edges = original.duplicate();
                long start = System.nanoTime();
                edges.findEdges();
                least = Math.min(least, System.nanoTime() - start);
            }
            IJ.saveAsTiff(new ImagePlus("edges", edges), arguments[i] + ".edges.tif");
            System.out.println(least / 1e6);
        }
    }
}
