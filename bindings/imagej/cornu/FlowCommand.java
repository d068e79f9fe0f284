package cornu;

import ij.IJ;
import ij.ImagePlus;
import ij.Macro;
import ij.WindowManager;
import ij.plugin.PlugIn;
import java.awt.GraphicsEnvironment;
import java.awt.Rectangle;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** The menu command that runs a flow and shows its outputs. It is public for ImageJ alone. */
public final class FlowCommand implements PlugIn {
    static final String NAME = "Cornu Run Flow...";
    private static final String FLOW = "flow", SET = "set";
    /** A semicolon also parts rows of weights, so only one before a name and = ends a value. */
    private static final String BETWEEN_VALUES = ";\\s*(?=[\\w/.-]+=)";

    private final List<ImagePlus> locked = new ArrayList<>();

    @Override
    public void run(String unused) {
        boolean isRecorded = MacroOptions.takeOverRecording(NAME);
        try {
            List<Option> options = options();
            Map<String, String> values = valuesFromMacroOrUser(options);
            if (values == null) return;
            runFlow(values);
            if (isRecorded) MacroOptions.record(NAME, MacroOptions.format(values, options), false);
        } catch (CornuException failure) {
            IJ.error(NAME.replace("...", ""), failure.getMessage());
        }
    }

    private static List<Option> options() {
        Option flow = new Option(FLOW, Option.Kind.FILE, "", "The flow's JSON file");
        flow.isRequired = true;
        Option set = new Option(SET, Option.Kind.TEXT, "",
            "NODE.PARAMETER=VALUE replaces a value, and NODE=TITLE gives an open image or table"
                + " to an input or read node. Put ; between several");
        return Arrays.asList(flow, set, Devices.option("What to compute on"));
    }

    /** Null if the dialog was cancelled. */
    private static Map<String, String> valuesFromMacroOrUser(List<Option> options) {
        String typed = Macro.getOptions();
        if (typed != null || GraphicsEnvironment.isHeadless())
            return MacroOptions.parse(typed == null ? "" : typed, options);
        Map<String, String> values = MacroOptions.defaults(options);
        OptionsDialog dialog = new OptionsDialog(
            NAME, "Run a flow", "What reaches each output node opens under its name.", values);
        dialog.addGroup("Flow", options);
        return dialog.show(null) ? values : null;
    }

    private void runFlow(Map<String, String> values) {
        if (values.get(FLOW).isEmpty()) throw new CornuException("flow: a file is required");
        IJ.resetEscape();
        try (Operation flow = Operation.ofFlow(values.get(FLOW), values.get(Form.DEVICE))) {
            for (String setting : values.get(SET).split(BETWEEN_VALUES))
                if (!setting.trim().isEmpty()) apply(flow, setting.trim());
            show(flow.run(Invocation::showProgress));
        } finally {
            locked.forEach(ImagePlus::unlock);
            locked.clear();
            IJ.showProgress(1.0);
        }
    }

    private void apply(Operation flow, String setting) {
        String[] pair = setting.split("=", 2);
        if (pair.length < 2) throw new CornuException("set: '" + setting + "' lacks = and a value");
        if (pair[0].contains(".")) {
            flow.set(pair[0], pair[1]);
            return;
        }
        ImagePlus image = WindowManager.getImage(pair[1]);
        if (image == null) {
            if (TableWindows.find(pair[1]) == null)
                throw new CornuException(pair[0] + ": no image or table '" + pair[1] + "' is open");
            flow.input(pair[0], TableWindows.read(pair[0], pair[1]));
            return;
        }
        if (!locked.contains(image)) {
            if (!image.lock())
                throw new CornuException(image.getTitle() + " is in use by another command");
            locked.add(image);
        }
        Rectangle whole = new Rectangle(image.getWidth(), image.getHeight());
        flow.inputFrames(pair[0], new StackFrames(image, StackFrames.Extent.SERIES, whole, true));
    }

    private static void show(Results results) {
        results.images.forEach((node, planes) -> {
            new ResultImage(planes, null, null).toImage(WindowManager.makeUniqueName(node)).show();
        });
        results.tables.forEach((node, table) -> TableWindows.showKeeping(table, node));
        Invocation.log("Run Flow", results.warnings);
    }
}
