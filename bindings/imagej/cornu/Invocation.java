package cornu;

import ij.IJ;
import ij.ImagePlus;
import ij.ImageStack;
import ij.Macro;
import ij.WindowManager;
import java.awt.Rectangle;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** An operation with a value for each option of its form: from ImageJ's windows to new ones. */
final class Invocation implements AutoCloseable {
    private static final int MOST_WARNINGS = 10;

    private final Descriptor descriptor;
    private final Map<String, String> values;
    private final Operation operation;
    /** These three are null if the operation takes no image. */
    private final ImagePlus image;
    private Selection selection;
    private StackFrames source;
    /** The part of the reference image that the operation sees. */
    private Rectangle referenceWindow = new Rectangle();
    /** Null unless the ROI Manager gives the labels. */
    private ManagerRegions regions;

    Invocation(Descriptor descriptor, ImagePlus image, Map<String, String> values) {
        this.descriptor = descriptor;
        this.image = image;
        this.values = values;
        operation = new Operation(descriptor.name, values.get(Form.DEVICE));
    }

    /** Finds the mistakes that need no computing. */
    void configure(Form form) {
        for (Option option : form.parameters) {
            String value = values.get(option.name);
            if (!value.isEmpty() && !isLibraryDefault(option.name))
                operation.set(option.name, value);
        }
        if (image != null) connectImage();
        for (Field port : descriptor.inputs)
            if (port != descriptor.framesInput()) connect(port, values.get(port.name));
        for (Field port : descriptor.outputs)
            if (port != descriptor.mainOutput() && is(port.name, "true") && !isPlot(port))
                operation.request(port.name);
        operation.check();
    }

    /** ImageJ draws it from the main table. */
    private boolean isPlot(Field port) {
        return port.name.equals("plot") && descriptor.mainOutput().name.equals("courses");
    }

    private boolean isLibraryDefault(String name) {
        return descriptor.parameters.stream().anyMatch(
            field -> field.name.equals(name) && is(name, Form.libraryDefault(field)));
    }

    private boolean is(String option, String value) {
        return value.equals(values.get(option));
    }

    private double pixelSize() {
        return Units.parseLength(values.get("pixel"));
    }

    private void connectImage() {
        if (is(Form.REPLACE, "true") && image.getStack().isVirtual())
            throw new CornuException("replace: a virtual stack cannot be changed");
        selection = new Selection(image, is(Form.SELECTION, "ignore"));
        StackFrames.Extent extent = is(Form.SLICES, "current") ? StackFrames.Extent.CURRENT
            : descriptor.mapsFrames()                          ? StackFrames.Extent.ALL
                                                               : StackFrames.Extent.SERIES;
        source = frames(image, extent);
        boolean isOne = extent == StackFrames.Extent.CURRENT;
        // A slice has its number, its time and its background from the series round it.
        operation.inputFrames(null, isOne ? source.series() : source);
        if (isOne) operation.set("frames", String.valueOf(source.firstFrame));
    }

    /** Images of the main one's size are cropped with it. */
    private StackFrames frames(ImagePlus input, StackFrames.Extent extent) {
        Rectangle whole = new Rectangle(input.getWidth(), input.getHeight());
        boolean crop = is(Form.SELECTION, "crop") && whole.equals(selection.whole);
        if (descriptor.get("pictures").equals("true") && input.getType() == ImagePlus.COLOR_256)
            input = inTrueColour(input);
        // A result that goes back into the image needs the values as they are stored there.
        return new StackFrames(
            input, extent, crop ? selection.bounds : whole, !is(Form.REPLACE, "true"));
    }

    /** A palette's indices say nothing of how a picture looks. */
    private static ImagePlus inTrueColour(ImagePlus indexed) {
        ImageStack colours = new ImageStack(indexed.getWidth(), indexed.getHeight());
        for (int slice = 1; slice <= indexed.getStackSize(); slice++)
            colours.addSlice(indexed.getStack().getProcessor(slice).convertToRGB());
        ImagePlus copy = new ImagePlus(indexed.getTitle(), colours);
        copy.setDimensions(indexed.getNChannels(), indexed.getNSlices(), indexed.getNFrames());
        copy.setPosition(indexed.getC(), indexed.getZ(), indexed.getT());
        return copy;
    }

    private void connect(Field port, String title) {
        if (port.name.equals("labels") && title.equals(ManagerRegions.TITLE)) {
            if (values.getOrDefault("rectangles", "").isEmpty())
                regions = new ManagerRegions(image, source.window);
        } else if (port.name.equals("labels") && title.equals(Form.NONE) && selectionIsRegion()) {
            operation.inputFrames(port.name, frames(selection.asLabels(), StackFrames.Extent.ALL));
        } else if (title.equals(Form.NONE)) {
            if (port.isRequired())
                throw new CornuException(port.name + ": an input is required (" + port.help + ")");
        } else if (port.isTable()) {
            Table table = TableWindows.read(port.name, title);
            Positions places = Positions.of(table, pixelSize());
            if (source != null && places != null) places.shift(-source.window.x, -source.window.y);
            operation.input(port.name, table);
        } else if (port.name.equals("background") && title.split(":")[0].equals(Form.MEDIAN)) {
            connectMedian(title);
        } else {
            ImagePlus input = WindowManager.getImage(title);
            if (input == null)
                throw new CornuException(port.name + ": no image '" + title + "' is open");
            StackFrames frames = frames(input, StackFrames.Extent.SERIES);
            if (port.name.equals("reference")) referenceWindow = frames.window;
            operation.inputFrames(port.name, frames);
        }
    }

    private boolean selectionIsRegion() {
        return selection != null && !selection.isAll()
            && values.getOrDefault("rectangles", "").isEmpty();
    }

    /** All planes of a hyperstack are no one recording, so they take the shown series' median. */
    private void connectMedian(String median) {
        StackFrames series = source.series();
        if (source.count() <= series.count())
            operation.set("background", median);
        else if (median.equals(Form.MEDIAN) && series.count() > 2)
            operation.inputFrames("background", series);
        else
            throw new CornuException("background: " + median
                + " needs one series of frames; split the hyperstack, or give slices=current");
    }

    private Results compute() {
        if (regions == null) return operation.run(Invocation::showProgress);
        List<Results> runs = new ArrayList<>();
        for (ImagePlus layer : regions.layers) {
            operation.inputFrames("labels", frames(layer, StackFrames.Extent.ALL));
            runs.add(operation.run(Invocation::showProgress));
        }
        return regions.join(runs);
    }

    /** Nothing is shown or changed until all has been worked out. */
    void run() {
        Results results = compute();
        Field baseline = descriptor.input("baseline");
        if (baseline != null && !baseline.isTable() && !is(baseline.name, Form.NONE))
            Baselines.check(WindowManager.getImage(values.get(baseline.name)), results.parameters);
        if (results.images.isEmpty() && results.tables.isEmpty())
            throw new CornuException("there are no results");
        List<String> warnings = new ArrayList<>(results.warnings);
        Planes main = results.images.get(descriptor.mainOutput().name);
        if (main != null && selection != null && !selection.isAll() && !is(Form.SELECTION, "crop")
            && !new ResultImage(main, source, selection).isOnInputGrid())
            warnings.add("the result has another size, so the selection was not applied;"
                + " selection=crop would apply it");
        // The main output comes last, so that its window is the active one.
        for (int i = descriptor.outputs.size() - 1; i >= 0; i--) {
            Field port = descriptor.outputs.get(i);
            if (isPlot(port) && is(port.name, "true"))
                CoursePlot
                    .of(results.table(),
                        WindowManager.makeUniqueName(image.getShortTitle() + "-plot"))
                    .show();
            if (results.images.containsKey(port.name)) showImage(port, results);
            if (results.tables.containsKey(port.name)) showTable(port, results.table(port.name));
        }
        log(Descriptor.title(descriptor.name), warnings);
    }

    static void showProgress(int done, int total) {
        if (IJ.escapePressed()) throw new RuntimeException(Macro.MACRO_CANCELED);
        if (total > 1) IJ.showProgress(done, total);
    }

    private String givenTitle(Field port) {
        return port == descriptor.mainOutput() ? values.get(Form.TITLE) : "";
    }

    private void showImage(Field port, Results results) {
        ResultImage result = new ResultImage(results.images.get(port.name), source, selection);
        if (port == descriptor.mainOutput() && is(Form.REPLACE, "true")) {
            result.replaceInput();
            return;
        }
        String title = givenTitle(port);
        if (title.isEmpty()) {
            String what = port == descriptor.mainOutput()
                ? descriptor.name.substring(descriptor.name.lastIndexOf('.') + 1)
                : port.name;
            title = WindowManager.makeUniqueName(
                image != null ? image.getShortTitle() + "-" + what : port.name);
        }
        ImagePlus shown = result.toImage(title);
        String quantity = results.images.get(port.name).metadata.quantity;
        shown.setProperty("Info",
            provenance(results) + (quantity == null ? "" : "quantity = " + quantity + "\n"));
        shown.show();
    }

    /** For Image > Show Info; ImageJ saves it with a TIFF file. */
    private String provenance(Results results) {
        StringBuilder text = new StringBuilder("Cornu " + Native.text(Native.version()) + ", "
            + descriptor.name + " on " + results.device + "\n");
        values.forEach((name, value) -> {
            String used = results.parameters.getOrDefault(name, value);
            if (!used.isEmpty()) text.append(name + " = " + used.trim() + "\n");
        });
        return text.toString();
    }

    private void showTable(Field port, Table table) {
        Positions partners = Positions.ofPair(table, 1);
        if (partners != null) partners.shift(referenceWindow.x, referenceWindow.y);
        Positions places = source == null ? null : Positions.of(table, pixelSize());
        if (places != null) {
            places.shift(source.window.x, source.window.y);
            if (!selection.isAll()) places.keepInside(selection);
            if (is(Form.OVERLAY, "true")) ParticleOverlay.draw(table, places, source);
        }
        if (!givenTitle(port).isEmpty())
            TableWindows.show(table, givenTitle(port));
        else
            TableWindows.showKeeping(table,
                port.name.equals("particles") ? TableWindows.RESULTS : Descriptor.title(port.name));
    }

    static void log(String command, List<String> warnings) {
        String prefix = "Cornu " + command + ": ";
        warnings.stream().limit(MOST_WARNINGS).forEach(warning -> IJ.log(prefix + warning));
        if (warnings.size() > MOST_WARNINGS)
            IJ.log(prefix + (warnings.size() - MOST_WARNINGS) + " more warnings");
    }

    @Override
    public void close() {
        operation.close();
    }
}
