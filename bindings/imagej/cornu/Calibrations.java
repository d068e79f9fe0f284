package cornu;

import ij.ImagePlus;
import ij.io.FileInfo;
import ij.measure.Calibration;
import ij.util.Tools;

/** Between ImageJ's calibration and the library's facts. */
final class Calibrations {
    /** ImageJ has no place for these. They are properties, named as in Cornu's TIFF files. */
    private static final String[] PROPERTIES = {Facts.EXPOSURE, Facts.BIT_DEPTH};

    private Calibrations() {}

    /** In micrometres; NaN unless the pixels are square and have a metric size. */
    static double pixelSize(ImagePlus image) {
        Calibration scale = image.getCalibration();
        double width = scale.pixelWidth * Units.micrometres(scale.getXUnit());
        double height = scale.pixelHeight * Units.micrometres(scale.getYUnit());
        return width > 0 && Math.abs(height / width - 1) < 1e-3 ? width : Double.NaN;
    }

    static Facts read(ImagePlus image) {
        Calibration scale = image.getCalibration();
        Facts facts = new Facts();
        facts.set(Facts.PIXEL, pixelSize(image));
        if (scale.frameInterval > 0)
            facts.set(Facts.INTERVAL, scale.frameInterval * Units.seconds(scale.getTimeUnit()));
        facts.set(Facts.EXPOSURE, property(image, Facts.EXPOSURE));
        if (image.getBitDepth() == 16) facts.set(Facts.BIT_DEPTH, property(image, Facts.BIT_DEPTH));
        return facts;
    }

    private static double property(ImagePlus image, String fact) {
        String key = "cornu_" + fact;
        if (image.getProp(key) != null) return Tools.parseDouble(image.getProp(key));
        FileInfo file = image.getOriginalFileInfo();
        if (file != null && file.description != null)
            for (String line : file.description.split("\n"))
                if (line.startsWith(key + "="))
                    return Tools.parseDouble(line.substring(key.length() + 1));
        return Double.NaN;
    }

    /** `like` is the input if the result has the same grid of pixels, else null. */
    static void write(Facts facts, ImagePlus like, ImagePlus result) {
        Calibration scale = like != null ? like.getCalibration().copy() : new Calibration();
        scale.disableDensityCalibration();
        double pixel = facts.get(Facts.PIXEL), step = facts.get(Facts.Z_STEP);
        if (pixel > 0 && (like == null || pixel != pixelSize(like) || !Double.isNaN(step))) {
            scale.setUnit("um");
            scale.pixelWidth = scale.pixelHeight = pixel;
        }
        if (!Double.isNaN(step)) {
            scale.pixelDepth = step;
            scale.zOrigin = -facts.get(Facts.Z) / step;
        }
        if (facts.get(Facts.INTERVAL) > 0) {
            scale.frameInterval = facts.get(Facts.INTERVAL);
            scale.setTimeUnit("sec");
        }
        result.setCalibration(scale);
        for (String fact : PROPERTIES)
            if (!Double.isNaN(facts.get(fact)))
                result.setProp("cornu_" + fact, String.valueOf(facts.get(fact)));
    }
}
