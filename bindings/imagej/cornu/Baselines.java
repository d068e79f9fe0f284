package cornu;

import ij.ImagePlus;
import ij.util.Tools;
import java.util.Map;

/** An open image has no parameter file, but one that Cornu made lists its settings as its info. */
final class Baselines {
    /** Those that change flow. */
    private static final String[] SETTINGS = {"window", "temporal", "model", "beta", "averaged",
        "divisor", "dark_variance", "gain", "per_second", "static_share"};

    private Baselines() {}

    static void check(ImagePlus baseline, Map<String, String> used) {
        String info = baseline.getInfoProperty();
        if (info == null || !info.startsWith("Cornu ")) return;
        for (String name : SETTINGS) {
            String theirs = "", own = used.getOrDefault(name, "");
            for (String line : info.split("\n"))
                if (line.startsWith(name + " = ")) theirs = line.substring(name.length() + 3);
            if (!own.equals(theirs) && number(own) != number(theirs))
                throw new CornuException("baseline: it was made with " + name + " '" + theirs
                    + "', and this run has '" + own + "'; make it again with the same settings");
        }
    }

    /** NaN for a word. Earlier releases gave an index the beta 1. */
    private static double number(String text) {
        return text.equals("uncalibrated") ? 1 : Tools.parseDouble(text);
    }
}
