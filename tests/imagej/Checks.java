package cornu;

import ij.IJ;
import ij.ImageJ;
import ij.ImagePlus;
import ij.ImageStack;
import ij.Macro;
import ij.Menus;
import ij.WindowManager;
import ij.gui.GenericDialog;
import ij.measure.ResultsTable;
import ij.plugin.frame.Recorder;
import ij.process.FloatProcessor;
import java.awt.Component;
import java.awt.Container;
import java.awt.EventQueue;
import java.awt.TextField;
import java.awt.Window;
import java.awt.event.ActionEvent;
import java.awt.event.KeyEvent;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.BooleanSupplier;
import net.imglib2.RandomAccessibleInterval;
import net.imglib2.img.array.ArrayImgs;
import net.imglib2.type.numeric.RealType;
import net.imglib2.view.Views;

/** What a macro cannot show. Runs the methods that its arguments name, and prints how each went. */
final class Checks {
    private Checks() {}

    public static void main(String[] names) throws ReflectiveOperationException {
        new ImageJ(ImageJ.EMBEDDED);
        for (String name : names) {
            Method check = Checks.class.getDeclaredMethod(name);
            try {
                check.invoke(null);
                System.err.println(name + ": passed");
            } catch (ReflectiveOperationException failure) {
                System.err.println(name + ": " + failure.getCause());
                failure.getCause().printStackTrace();
            }
        }
        System.exit(0);
    }

    private static void expect(boolean holds, Object what) {
        if (!holds) throw new AssertionError(what);
    }

    private static void await(BooleanSupplier condition, String what) throws InterruptedException {
        for (int tries = 0; !condition.getAsBoolean(); tries++) {
            expect(tries < 6000, what);
            Thread.sleep(10);
        }
    }

    private static float[] noise(int count) {
        Random random = new Random(1);
        float[] values = new float[count];
        for (int i = 0; i < count; i++) values[i] = random.nextInt(200);
        return values;
    }

    private static ImagePlus noisyStack() {
        ImageStack stack = new ImageStack(40, 30);
        while (stack.size() < 3) stack.addSlice("", noise(1200));
        return new ImagePlus("noise", stack);
    }

    private static String failureOf(ImagePlus image, String command, String options) {
        IJ.redirectErrorMessages();
        try {
            IJ.run(image, "Cornu " + command + "...", options);
        } catch (RuntimeException aborted) {
            expect(Macro.MACRO_CANCELED.equals(aborted.getMessage()), aborted);
        }
        return String.valueOf(IJ.getErrorMessage());
    }

    static void failures() {
        String[][] cases = {
            {"Speckle Flow", "window=4", "odd"},
            {"Speckle Flow", "window=41", "larger"},
            {"Speckle Flow", "temporal=9", "frames"},
            {"Speckle Flow", "windw=5", "no option 'windw'"},
            {"Speckle Flow", "dark=[no such]", "no image 'no such'"},
            {"Speckle Flow", "dark=[unclosed", "] is missing"},
            {"Speckle Flow", "model=\u00e4\ud83d\ude00", "\u00e4\ud83d\ude00"},
            {"Holo Detect", "wavelength=632.8nm z=1mm:2mm", "pixel: a value is required"},
            {"Holo Detect", "wavelength=632.8 pixel=1um z=1mm", "unit"},
            {"Filter Sobel", "device=cuda:99 replace", "cuda"},
            {"Filter Resize", "scale=2 replace", "differs from the image"},
            {"Filter Blur", "type=uint8 replace", "differs from the image"},
            {"Cnn Run", "template=absent.json", "No such file"},
            {"Run Flow", "flow=absent.json", "No such file"},
            {"Run Flow", "flow=absent.json set=[a=Absent]", "no image or table 'Absent'"},
            {"Holo Detect", "wavelength=500nm pixel=4um z=1mm background=median:2", "3"},
            {"Compare", " ", "reference: an input is required"},
            {"Track", "particles=Absent", "no table 'Absent'"},
        };
        ImagePlus image = noisyStack();
        int windows = WindowManager.getWindowCount();
        for (String[] each : cases) {
            String message = failureOf(image, each[0], each[1]);
            expect(message.contains(each[2]), each[1] + " gave " + message);
            expect(!image.isLocked() && !image.changes, each[1] + " left its mark");
            for (int slice = 1; slice <= 3; slice++)
                expect(Arrays.equals((float[]) image.getStack().getPixels(slice), noise(1200)),
                    each[1] + " changed the pixels");
        }
        expect(WindowManager.getWindowCount() == windows, "a window was opened");
        expect(Handles.openCount() == 0, "an operation was left open");
    }

    static void escapeChangesNothing() {
        ImageStack stack = new ImageStack(40, 30) {
            @Override
            public Object getPixels(int slice) {
                if (slice == 2)
                    IJ.getInstance().keyPressed(
                        new KeyEvent(IJ.getInstance(), 0, 0, 0, KeyEvent.VK_ESCAPE, '\033'));
                return super.getPixels(slice);
            }
        };
        while (stack.size() < 3) stack.addSlice("", noise(1200));
        ImagePlus image = new ImagePlus("noise", stack);
        failureOf(image, "Filter Sobel", "replace");
        expect(!image.isLocked(), "the image is locked");
        expect(Arrays.equals((float[]) stack.getPixels(1), noise(1200)), "the image has changed");
    }

    static void aStackThatFailsIsReported() {
        for (int broken = 1; broken <= 2; broken++) {
            int missing = broken;
            ImageStack stack = new ImageStack(40, 30) {
                @Override
                public Object getPixels(int slice) {
                    return slice == missing && Job.CURRENT.get() != null ? null
                                                                         : super.getPixels(slice);
                }
            };
            while (stack.size() < 3) stack.addSlice("", noise(1200));
            String message = failureOf(new ImagePlus("noise", stack), "Filter Sobel", " ");
            expect(message.contains("slice " + missing + " of noise could not be read"), message);
        }
    }

    static void everyOperationHasItsCommand() {
        for (Descriptor descriptor : Descriptor.all()) {
            expect(Menus.getCommands().containsKey(MenuFile.command(descriptor.name)),
                descriptor.name + " is in no menu");
            ImagePlus image = descriptor.framesInput() == null ? null : noisyStack();
            List<Option> options = new Form(descriptor, image).all();
            Map<String, String> values = MacroOptions.defaults(options);
            expect(values.size() == options.size(), descriptor.name + " has a key twice");
            for (Option option : options) {
                if (option.kind == Option.Kind.TEXT) values.put(option.name, "a=[1, [2]] &\"\\");
                if (option.kind == Option.Kind.FLAG)
                    values.put(option.name, String.valueOf(option.defaultValue.equals("false")));
            }
            String recorded = MacroOptions.format(values, options);
            expect(MacroOptions.parse(recorded, options).equals(values), recorded);
        }
    }

    private static GenericDialog shownDialog() {
        for (Window window : Window.getWindows())
            if (window instanceof GenericDialog && window.isShowing())
                return (GenericDialog) window;
        return null;
    }

    private static List<TextField> textFields(Container container) {
        List<TextField> fields = new ArrayList<>();
        for (Component part : container.getComponents()) {
            if (part instanceof TextField) fields.add((TextField) part);
            if (part instanceof Container) fields.addAll(textFields((Container) part));
        }
        return fields;
    }

    private static GenericDialog typeAndAccept(GenericDialog previous, String text)
        throws Exception {
        await(() -> shownDialog() != null && shownDialog() != previous, "no dialog came");
        GenericDialog dialog = shownDialog();
        EventQueue.invokeAndWait(() -> {
            textFields(dialog).get(0).setText(text);
            dialog.actionPerformed(new ActionEvent(dialog.getButtons()[0], 0, ""));
        });
        return dialog;
    }

    static void dialogIsRecorded() throws Exception {
        noisyStack().show();
        Recorder recorder = new Recorder();
        IJ.doCommand("Cornu Speckle Contrast...");
        typeAndAccept(typeAndAccept(null, "4"), "5");
        await(() -> recorder.getText().contains("Cornu"), "nothing was recorded");
        expect(recorder.getText().contains("run(\"Cornu Speckle Contrast...\", \"window=5\");\n"),
            recorder.getText());
        expect(WindowManager.getImage("noise-contrast") != null, "no result came");
        recorder.close();
    }

    private static String caughtSignals() throws IOException {
        return Files.readAllLines(Paths.get("/proc/self/status"))
            .stream()
            .filter(line -> line.startsWith("SigCgt"))
            .findAny()
            .get();
    }

    static void everyDeviceLeavesJavaWhole() throws IOException {
        String before = caughtSignals();
        FloatProcessor expected = new FloatProcessor(40, 30, noise(1200));
        expected.findEdges();
        for (String device : Devices.choices()) {
            ImagePlus image = noisyStack();
            IJ.run(image, "Cornu Filter Sobel...", "replace device=" + device);
            expect(Arrays.equals(
                       (float[]) image.getStack().getPixels(3), (float[]) expected.getPixels()),
                device);
        }
        expect(caughtSignals().equals(before), "a driver kept the signal handlers");
    }

    static void measurementsAreKept() {
        ImagePlus image = noisyStack();
        IJ.run(image, "Measure", "");
        for (int run = 0; run < 2; run++)
            IJ.run(image, "Cornu Holo Detect...", "wavelength=500nm pixel=4um z=1mm method=quick");
        expect(TableWindows.read("", "Results").names().contains("x_um"), "no particles came");
        expect(TableWindows.read("", "Results-1").numbers("area")[0] == 1200, "the area is lost");
        expect(IJ.getTextPanel().getColumnHeadings().equals(
                   ResultsTable.getResultsTable().getColumnHeadings()),
            "the headings are shifted");
        expect(!TableWindows.titles().contains("Results-2"), "a macro left a window for each run");
    }

    static void imgLib2() {
        float[] values = noise(40 * 30 * 2);
        FloatProcessor second = new FloatProcessor(40, 30, Arrays.copyOfRange(values, 1200, 2400));
        second.findEdges();
        try (Operation sobel = new Operation("filter.sobel", "cpu")) {
            ImgLib2.input(
                sobel, null, Views.translate(ArrayImgs.floats(values, 40, 30, 2), 5, -7, 3));
            RandomAccessibleInterval<? extends RealType<?>> edges = ImgLib2.image(sobel.run());
            expect(edges.numDimensions() == 3 && edges.dimension(2) == 2, "not two frames");
            expectPixels(Views.hyperSlice(edges, 2, 1), (float[]) second.getPixels());

            ImgLib2.input(sobel, null, ArrayImgs.floats(values, 40, 30, 2, 1));
            edges = ImgLib2.image(sobel.run());
            expect(edges.numDimensions() == 4 && edges.dimension(2) == 2, "not two channels");
        }
        try (Operation add = new Operation("filter.arithmetic").set("operator", "add")) {
            ImgLib2.input(
                add, null, ArrayImgs.unsignedShorts(new short[] {(short) 60000, 1}, 2, 1));
            ImgLib2.input(add, "other", ArrayImgs.unsignedBytes(new byte[] {(byte) 200, 2}, 2, 1));
            expectPixels(ImgLib2.image(add.run()), new float[] {60200, 3});
        }
    }

    private static void expectPixels(
        RandomAccessibleInterval<? extends RealType<?>> image, float[] expected) {
        int at = 0;
        for (RealType<?> pixel : Views.flatIterable(image))
            expect(pixel.getRealFloat() == expected[at++], "pixel " + (at - 1) + " differs");
        expect(at == expected.length, "pixels are missing");
    }

    static void memoryFreesItself() throws InterruptedException {
        List<Operation> forgotten = new ArrayList<>();
        for (int i = 0; i < 20; i++) forgotten.add(new Operation("filter.blur"));
        expect(Handles.openCount() >= forgotten.size(), "the operations are not counted");
        forgotten.clear();
        System.gc();
        await(() -> Handles.openCount() == 0, "operations that are garbage stay open");

        Operation closed = new Operation("filter.blur");
        closed.close();
        closed.close();
        try {
            closed.run();
            expect(false, "a closed operation ran");
        } catch (CornuException refused) {
            expect(refused.getMessage().contains("closed"), refused);
        }
    }
}
