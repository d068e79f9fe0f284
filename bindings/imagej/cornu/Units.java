package cornu;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The names that ImageJ and Cornu have for lengths and times. NaN stands for unknown. */
final class Units {
    private static final Pattern LENGTH = Pattern.compile("\\s*(.*[0-9.])\\s*(\\D+?)\\s*");

    private Units() {}

    /** Not "inch", which ImageJ takes from files that only state a print resolution. */
    static double micrometres(String unit) {
        switch (plain(unit)) {
        case "nm":
        case "nanometer": return 1e-3;
        case "um":
        case "micron":
        case "microns":
        case "micrometer": return 1;
        case "mm":
        case "millimeter": return 1e3;
        case "cm": return 1e4;
        case "m":
        case "meter": return 1e6;
        default: return Double.NaN;
        }
    }

    static double seconds(String unit) {
        switch (plain(unit)) {
        case "ns": return 1e-9;
        case "us":
        case "usec": return 1e-6;
        case "ms":
        case "msec": return 1e-3;
        case "s":
        case "sec":
        case "second":
        case "seconds": return 1;
        case "min": return 60;
        case "h":
        case "hr": return 3600;
        default: return Double.NaN;
        }
    }

    /** The micro sign and the Greek letter look the same. */
    private static String plain(String unit) {
        return unit.toLowerCase(Locale.ROOT).replace('\u00b5', 'u').replace('\u03bc', 'u');
    }

    /** In micrometres, of text that the library has accepted, or of none. */
    static double parseLength(String text) {
        Matcher parts = LENGTH.matcher(text == null ? "" : text);
        return parts.matches() ? Double.parseDouble(parts.group(1)) * micrometres(parts.group(2))
                               : Double.NaN;
    }

    static String formatLength(double micrometres, String ifUnknown) {
        if (!Double.isFinite(micrometres)) return ifUnknown;
        return new BigDecimal(micrometres, new MathContext(9)).stripTrailingZeros().toPlainString()
            + "um";
    }
}
