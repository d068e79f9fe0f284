package cornu;

import java.util.HashMap;
import java.util.Map;

/** What is known about frames, by the names of cornu_array_get. */
final class Metadata {
    static final String INTERVAL = "interval_s", EXPOSURE = "exposure_s", BIT_DEPTH = "bit_depth",
                        PIXEL = "pixel_um", Z = "z_um", Z_STEP = "z_step_um";

    private final Map<String, Double> known = new HashMap<>();
    /** What a map holds, with its unit; else null. */
    String quantity;

    static Metadata ofArray(long array) {
        Metadata metadata = new Metadata();
        for (String name : new String[] {INTERVAL, EXPOSURE, BIT_DEPTH, PIXEL, Z, Z_STEP})
            metadata.set(name, Native.arrayGet(array, Native.bytes(name)));
        metadata.quantity = Native.text(Native.arrayQuantity(array));
        return metadata;
    }

    /** NaN when unknown. */
    double get(String name) {
        return known.getOrDefault(name, Double.NaN);
    }

    void set(String name, double value) {
        known.put(name, value);
    }

    void writeTo(long context, long array) {
        known.forEach((name, value) -> Native.arraySet(context, array, Native.bytes(name), value));
    }
}
