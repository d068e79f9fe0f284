package cornu;

import ij.ImagePlus;
import ij.io.FileInfo;
import ij.measure.Calibration;
import ij.util.Tools;

/** Between ImageJ's calibration and the library's metadata. */
final class Calibrations {
    /** ImageJ has no place for these. They are properties, named as in Cornu's TIFF files. */
    private static final String[] PROPERTIES = {Metadata.EXPOSURE, Metadata.BIT_DEPTH};

    private Calibrations() {}

    /** In micrometres; NaN unless the pixels are square and have a metric size. */
    static double pixelSize(ImagePlus image) {
        Calibration scale = image.getCalibration();
        double width = scale.pixelWidth * Units.micrometres(scale.getXUnit());
        double height = scale.pixelHeight * Units.micrometres(scale.getYUnit());
        return width > 0 && Math.abs(height / width - 1) < 1e-3 ? width : Double.NaN;
    }

    static Metadata read(ImagePlus image) {
        Calibration scale = image.getCalibration();
        Metadata metadata = new Metadata();
        metadata.set(Metadata.PIXEL, pixelSize(image));
        if (scale.frameInterval > 0)
            metadata.set(
                Metadata.INTERVAL, scale.frameInterval * Units.seconds(scale.getTimeUnit()));
        metadata.set(Metadata.EXPOSURE, property(image, Metadata.EXPOSURE));
        if (image.getBitDepth() == 16)
            metadata.set(Metadata.BIT_DEPTH, property(image, Metadata.BIT_DEPTH));
        return metadata;
    }

    private static double property(ImagePlus image, String name) {
        String key = "cornu_" + name;
        if (image.getProp(key) != null) return Tools.parseDouble(image.getProp(key));
        FileInfo file = image.getOriginalFileInfo();
        if (file != null && file.description != null)
            for (String line : file.description.split("\n"))
                if (line.startsWith(key + "="))
                    return Tools.parseDouble(line.substring(key.length() + 1));
        return Double.NaN;
    }

    /** `like` is the input if the result has the same grid of pixels, else null. */
    static void write(Metadata metadata, ImagePlus like, ImagePlus result) {
        Calibration scale = like != null ? like.getCalibration().copy() : new Calibration();
        scale.disableDensityCalibration();
        double pixel = metadata.get(Metadata.PIXEL), step = metadata.get(Metadata.Z_STEP);
        if (pixel > 0 && (like == null || pixel != pixelSize(like) || !Double.isNaN(step))) {
            scale.setUnit("um");
            scale.pixelWidth = scale.pixelHeight = pixel;
        }
        if (!Double.isNaN(step)) {
            scale.pixelDepth = step;
            scale.zOrigin = -metadata.get(Metadata.Z) / step;
        }
        if (metadata.get(Metadata.INTERVAL) > 0) {
            scale.frameInterval = metadata.get(Metadata.INTERVAL);
            scale.setTimeUnit("sec");
        }
        result.setCalibration(scale);
        for (String name : PROPERTIES)
            if (!Double.isNaN(metadata.get(name)))
                result.setProp("cornu_" + name, String.valueOf(metadata.get(name)));
    }
}
