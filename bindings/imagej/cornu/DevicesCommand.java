package cornu;

import ij.IJ;
import ij.Macro;
import ij.plugin.PlugIn;
import java.awt.GraphicsEnvironment;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Lists and times the devices, and sets the one to use. It is public for ImageJ alone. */
public final class DevicesCommand implements PlugIn {
    static final String NAME = "Cornu Devices...";

    private static final String SPEED_TEST = "speed_test",
                                SUMMARY = "List the devices that can compute, and choose one";
    private static final String HELP = "The speed test takes 16-bit frames of 1024x1024 from "
        + "ImageJ's memory and back. sobel_ms is the time for a frame's edges, which is mostly "
        + "copying. hologram_ms is the time for a minimum image over 32 planes.";

    @Override
    public void run(String unused) {
        boolean isRecorded = MacroOptions.takeOverRecording(NAME);
        List<Option> options =
            Arrays.asList(Devices.option("What all commands use from now on; auto prefers a GPU"),
                Option.flag(SPEED_TEST, true, "Time each device, which takes a few seconds"),
                new Option(Form.TITLE, Option.Kind.TEXT, "Devices", "The name of the table"));
        try {
            Map<String, String> values = valuesFromMacroOrUser(options);
            if (values == null) return;
            choose(values.get(Form.DEVICE));
            Table devices = Devices.list();
            if (values.get(SPEED_TEST).equals("true")) addTimes(devices);
            TableWindows.show(devices, values.get(Form.TITLE));
            if (isRecorded) MacroOptions.record(NAME, MacroOptions.format(values, options), false);
        } catch (CornuException failure) {
            IJ.error(NAME.replace("...", ""), failure.getMessage());
        }
    }

    private static Map<String, String> valuesFromMacroOrUser(List<Option> options) {
        String given = Macro.getOptions();
        Map<String, String> values = MacroOptions.parse(given == null ? "" : given, options);
        if (given != null || GraphicsEnvironment.isHeadless()) return values;
        OptionsDialog dialog = new OptionsDialog(NAME, SUMMARY, HELP, values);
        dialog.addGroup("Options", options);
        return dialog.show(null) ? values : null;
    }

    private static void choose(String device) {
        List<String> choices = Devices.choices();
        if (!choices.contains(device) && !choices.contains(device + ":0"))
            throw new CornuException(
                "device: '" + device + "' is not one of " + String.join(", ", choices));
        Devices.prefer(device);
    }

    private static void addTimes(Table devices) {
        SpeedTest test = new SpeedTest();
        String[] names = devices.texts("device");
        double[] available = devices.numbers("available");
        double[] sobel = devices.column("sobel_ms", Table.Type.REAL).numbers;
        double[] hologram = devices.column("hologram_ms", Table.Type.REAL).numbers;
        double[] speedUp = devices.column("sobel_speedup", Table.Type.REAL).numbers;
        double imageJ = test.imageJ();
        for (int row = 0; row < names.length; row++) {
            sobel[row] = hologram[row] = Double.NaN;
            IJ.showStatus("Timing " + names[row]);
            try {
                if (available[row] != 0) sobel[row] = test.sobel(names[row]);
                if (available[row] != 0) hologram[row] = test.hologram(names[row]);
            } catch (CornuException failure) {
                devices.columns.get("note").texts[row] = failure.getMessage();
            }
            speedUp[row] = imageJ / sobel[row];
        }
        IJ.showStatus("");
        // The times matter more than the limits, so those move behind them.
        for (String name : devices.names())
            if (!name.matches("device|available|name|sobel_.*|hologram_.*"))
                devices.columns.put(name, devices.columns.remove(name));
    }
}
