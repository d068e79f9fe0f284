package cornu;

import ij.IJ;
import ij.ImagePlus;
import ij.Macro;
import ij.WindowManager;
import ij.plugin.PlugIn;
import java.awt.GraphicsEnvironment;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The menu command of every operation. It is public for ImageJ alone. */
public final class OperationCommand implements PlugIn {
    /** What was last typed in each operation's dialog, where it was not the default. */
    private static final Map<String, Map<String, String>> LAST_TYPED = new ConcurrentHashMap<>();

    private String command;
    private Descriptor descriptor;
    private ImagePlus image;
    private Form form;

    @Override
    public void run(String operation) {
        command = MenuFile.command(operation);
        boolean isRecorded = MacroOptions.takeOverRecording(command);
        try {
            descriptor = Descriptor.named(operation);
            image = descriptor.framesInput() != null ? WindowManager.getCurrentImage() : null;
            if (image == null && descriptor.framesInput() != null)
                throw new CornuException("no image is open");
            form = new Form(descriptor, image);
            Map<String, String> values = valuesFromMacroOrUser();
            if (values == null) return;
            runLocked(values);
            if (isRecorded)
                MacroOptions.record(
                    command, MacroOptions.format(values, form.all()), image != null);
        } catch (CornuException failure) {
            IJ.error(command.replace("...", ""), failure.getMessage());
        }
    }

    /** Null if the dialog was cancelled. It comes back for as long as a value is refused. */
    private Map<String, String> valuesFromMacroOrUser() {
        String options = Macro.getOptions();
        if (options != null || GraphicsEnvironment.isHeadless())
            return MacroOptions.parse(options == null ? "" : options, form.all());
        Map<String, String> values = MacroOptions.defaults(form.all());
        recall(values);
        String complaint = null;
        do {
            if (!dialog(values).show(complaint)) return null;
            complaint = complaintAbout(values);
        } while (complaint != null);
        remember(values);
        return values;
    }

    private OptionsDialog dialog(Map<String, String> values) {
        OptionsDialog dialog =
            new OptionsDialog(command, descriptor.get("summary"), descriptor.get("help"), values);
        dialog.addGroup("Parameters", form.parameters);
        dialog.startColumn();
        dialog.addGroup("Inputs and outputs", form.ports);
        dialog.addGroup("In ImageJ", form.handling);
        return dialog;
    }

    private String complaintAbout(Map<String, String> values) {
        try (Invocation trial = new Invocation(descriptor, image, values)) {
            trial.configure(form);
            return null;
        } catch (CornuException refused) {
            return refused.getMessage();
        }
    }

    private void remember(Map<String, String> values) {
        Map<String, String> typed = new HashMap<>();
        for (Option option : form.all())
            if (!form.handling.contains(option)
                && !values.get(option.name).equals(option.defaultValue))
                typed.put(option.name, values.get(option.name));
        LAST_TYPED.put(descriptor.name, typed);
    }

    private void recall(Map<String, String> values) {
        String calibrated = values.get("pixel");
        values.putAll(LAST_TYPED.getOrDefault(descriptor.name, values));
        // This image's own calibration beats what was typed for another.
        if (calibrated != null && image != null && !Double.isNaN(Calibrations.pixelSize(image)))
            values.put("pixel", calibrated);
    }

    private void runLocked(Map<String, String> values) {
        if (image != null && !image.lock())
            throw new CornuException(image.getTitle() + " is in use by another command");
        long began = System.nanoTime();
        IJ.resetEscape();
        IJ.showStatus(command + " (Esc stops it)");
        try (Invocation invocation = new Invocation(descriptor, image, values)) {
            invocation.configure(form);
            invocation.run();
        } finally {
            if (image != null) image.unlock();
            IJ.showProgress(1.0);
            IJ.showStatus("");
        }
        IJ.showStatus(command + " " + IJ.d2s((System.nanoTime() - began) / 1e9, 3) + " seconds");
    }
}
