package cornu;

import ij.ImagePlus;
import ij.WindowManager;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The options of an operation's command: its descriptor's, then those that ImageJ adds. */
final class Form {
    static final String NONE = "none", MEDIAN = "median";
    static final String SLICES = "slices", SELECTION = "selection", REPLACE = "replace",
                        OVERLAY = "overlay", TITLE = "title", DEVICE = "device";

    final List<Option> parameters = new ArrayList<>(), ports = new ArrayList<>(),
                       handling = new ArrayList<>();

    /** The image is null if the operation takes none. */
    Form(Descriptor descriptor, ImagePlus image) {
        for (Field field : descriptor.parameters) parameters.add(parameter(field, image));
        for (Field port : descriptor.inputs)
            if (port != descriptor.framesInput()) ports.add(input(port, descriptor));
        for (Field port : descriptor.outputs)
            if (port != descriptor.mainOutput() && !port.isRequired()
                && port.get("per_row").isEmpty())
                ports.add(Option.flag(port.name, false, "Also show: " + port.help));
        if (image != null) addImageHandling(descriptor, image);
        handling.add(new Option(TITLE, Option.Kind.TEXT, "",
            "The name of the result's window. It replaces a table of the same name"));
        handling.add(Devices.option("What to compute on"));
    }

    List<Option> all() {
        List<Option> all = new ArrayList<>(parameters);
        all.addAll(ports);
        all.addAll(handling);
        return all;
    }

    static boolean givesParticles(Descriptor descriptor) {
        return descriptor.mainOutput().name.equals("particles");
    }

    /** As the form holds it: a flag that has none is off. */
    static String libraryDefault(Field field) {
        boolean isBareFlag = field.type.equals("flag") && field.defaultValue.isEmpty();
        return isBareFlag ? "false" : field.defaultValue;
    }

    private static Option parameter(Field field, ImagePlus image) {
        if (field.type.equals("flag"))
            return Option.flag(field.name, field.defaultValue.equals("true"), field.help);
        String defaultValue = field.defaultValue;
        if (image != null && field.name.equals("pixel") && field.type.equals("length"))
            defaultValue = Units.formatLength(Calibrations.pixelSize(image), defaultValue);
        boolean isFile = field.get("file").equals("true") || field.get("path").equals("true");
        Option.Kind kind = field.type.equals("choice") ? Option.Kind.CHOICE
            : isFile                                   ? Option.Kind.FILE
                                                       : Option.Kind.TEXT;
        Option option = new Option(field.name, kind, defaultValue, field.help + hint(field.type));
        option.isRequired = field.isRequired();
        if (kind == Option.Kind.CHOICE) {
            option.among(new ArrayList<>(Arrays.asList(field.get("choices").split("\\|"))));
            if (!option.choices.contains(defaultValue)) option.choices.add(0, defaultValue);
        }
        return option;
    }

    private static String hint(String type) {
        switch (type) {
        case "length": return ". With a unit: nm, um or mm";
        case "length_range": return ". A, A:B or A:B:STEP, with units: 1mm:5mm";
        case "time": return ". With a unit: us, ms or s";
        case "size": return ". WIDTHxHEIGHT";
        default: return "";
        }
    }

    private static Option input(Field port, Descriptor descriptor) {
        List<String> titles = new ArrayList<>(Arrays.asList(NONE));
        String help = port.help;
        if (!port.isTable() && port.name.equals("background")) {
            titles.addAll(Arrays.asList(MEDIAN, MEDIAN + ":25"));
            help +=
                ". median takes it from the stack itself, and median:N from the N nearest frames";
        }
        boolean takesManager = port.name.equals("labels") && ManagerRegions.exist();
        if (takesManager) titles.add(ManagerRegions.TITLE);
        titles.addAll(
            port.isTable() ? TableWindows.titles() : Arrays.asList(WindowManager.getImageTitles()));
        boolean isMain = port.isTable() && port.isRequired() && port == descriptor.inputs.get(0);
        Option option = new Option(port.name, Option.Kind.WINDOW,
            isMain             ? TableWindows.RESULTS
                : takesManager ? ManagerRegions.TITLE
                               : NONE,
            help);
        option.isRequired = port.isRequired();
        return option.among(titles);
    }

    private void addImageHandling(Descriptor descriptor, ImagePlus image) {
        handling.add(new Option(SLICES, Option.Kind.CHOICE, "all",
            "Work through the stack, or on the slice that is shown")
                         .among("all", "current")
                         .shownIf(image.getStackSize() > 1));
        // A table that sums up the frame has no part that a mask could take out.
        boolean canMask = !descriptor.mainOutput().isTable() || givesParticles(descriptor)
            || descriptor.input("labels") != null;
        handling.add(new Option(SELECTION, Option.Kind.CHOICE, canMask ? "mask" : "crop",
            "mask works on whole frames and keeps the results inside the selection; crop cuts "
                + "the frames to its bounds first")
                         .among("mask", "crop", "ignore")
                         .shownIf(Selection.exists(image)));
        if (descriptor.mapsFrames())
            handling.add(Option.flag(
                REPLACE, false, "Change the image itself, if the result has its size and type"));
        if (givesParticles(descriptor))
            handling.add(Option.flag(OVERLAY, true,
                "Ring each particle, from blue at the least z to red at the greatest"));
    }
}
