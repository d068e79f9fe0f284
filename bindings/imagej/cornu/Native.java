package cornu;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Scanner;

/** The C interface, as native/jni.c gives it. Handles are not checked. */
final class Native {
    private static final String LIBRARY = System.mapLibraryName("cornu_jni");
    private static final String FOLDER_PREFIX = "cornu-native";

    private static boolean loaded;

    private Native() {}

    /** Comes before any native method. */
    static synchronized void load() {
        if (loaded) return;
        try {
            unpackAndLoad();
        } catch (IOException | UnsatisfiedLinkError failure) {
            throw new CornuException("the native library could not be loaded: " + failure
                + "\nBuild the jar on this system, with make imagej. If the temporary folder"
                + " allows no programs, start Java with -Djava.io.tmpdir=FOLDER.");
        }
        loaded = true;
    }

    private static void unpackAndLoad() throws IOException {
        Path folder = Files.createTempDirectory(FOLDER_PREFIX);
        try {
            unpack(LIBRARY, folder);
            // A release's jar lists the libraries that come with it.
            InputStream list = Native.class.getResourceAsStream(LIBRARY + ".needs");
            if (list != null) try (Scanner names = new Scanner(list, "UTF-8")) {
                    while (names.hasNext()) unpack(names.next(), folder);
                }
            System.load(folder.resolve(LIBRARY).toAbsolutePath().toString());
        } finally {
            remove(folder.toFile());
        }
        // Windows keeps the file of a loaded library, so a later start removes it.
        if (Files.exists(folder)) {
            File[] earlier =
                folder.getParent().toFile().listFiles((in, name) -> name.startsWith(FOLDER_PREFIX));
            if (earlier != null)
                for (File each : earlier) remove(each);
        }
    }

    private static void unpack(String name, Path folder) throws IOException {
        try (InputStream packed = Native.class.getResourceAsStream(name)) {
            if (packed == null) throw new IOException("the jar has no " + name);
            Files.copy(packed, folder.resolve(name));
        }
    }

    private static void remove(File folder) {
        File[] files = Files.isSymbolicLink(folder.toPath()) ? null : folder.listFiles();
        if (files != null)
            for (File file : files) file.delete();
        folder.delete();
    }

    static byte[] bytes(String text) {
        return text == null ? null : (text + '\0').getBytes(StandardCharsets.UTF_8);
    }

    static String text(byte[] bytes) {
        return bytes == null ? null : new String(bytes, StandardCharsets.UTF_8);
    }

    // The library calls these.

    private static void fail(byte[] message) {
        throw new CornuException(text(message));
    }

    private static void warn(byte[] message) {
        if (Job.CURRENT.get() != null) Job.CURRENT.get().warnings.add(text(message));
    }

    private static long frame(int source, int index) {
        return Job.CURRENT.get().frame(source, index);
    }

    private static void progress() {
        Job.CURRENT.get().reportProgress();
    }

    static native byte[] version();
    static native long descriptorAt(int index);
    static native byte[] descriptorGet(long descriptor, byte[] key);
    static native long descriptorField(long descriptor, int role, int index);
    static native byte[] fieldGet(long field, byte[] key);

    static native long contextCreate();
    static native void contextRelease(long context);
    static native void contextChooseDevice(long context, byte[] device);
    static native byte[] contextDevice(long context);
    static native long listDevices(long context);

    /** A null operation makes a job for a flow. */
    static native long jobCreate(long context, byte[] operation);
    static native void jobRelease(long job);
    static native void jobSet(long context, long job, byte[] name, byte[] value);
    static native void jobAddInput(long context, long job, byte[] path);
    static native void jobSetSource(long context, long job, byte[] port, int frames, int source);
    static native void jobSetTable(long context, long job, byte[] port, long table);
    static native void jobRequest(long context, long job, byte[] port);
    static native void jobCheck(long context, long job);
    /** Gives the port, and puts its array and its table, one of which is 0, into `piece`. */
    static native byte[] jobNext(long context, long job, long[] piece);
    static native double jobGet(long job, byte[] name);
    static native byte[] jobParameter(long job, byte[] name);

    /** One frame. */
    static native long arrayCreate(long context, int dtype, int height, int width, int channels);
    static native void arrayRelease(long array);
    static native int arrayDtype(long array);
    static native int arrayExtent(long array, int axis);
    /** A direct buffer over the array's own memory. It must not outlive the array. */
    static native ByteBuffer arrayFrame(long context, long array, int frame, int bytes);
    static native double arrayGet(long array, byte[] name);
    static native byte[] arrayQuantity(long array);
    static native void arraySet(long context, long array, byte[] name, double value);

    static native long tableCreate(long context);
    static native void tableRelease(long table);
    static native void tableAddColumn(long context, long table, byte[] name, int type);
    static native void tableResize(long context, long table, int rows);
    static native int tableRows(long table);
    static native byte[] tableColumnName(long table, int column);
    static native int tableColumnType(long table, int column);
    /** As arrayFrame, for a column of numbers with at least one row. */
    static native ByteBuffer tableColumnData(long table, int column);
    static native byte[] tableText(long table, int column, int row);
    static native void tableSetText(long context, long table, int column, int row, byte[] cell);
}
