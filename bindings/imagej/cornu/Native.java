package cornu;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** The C interface, as native/jni.c gives it. Handles are not checked. */
final class Native {
    private static final String LIBRARY = "libcornu_jni.so";

    private static boolean loaded;

    private Native() {}

    /** Comes before any native method. */
    static synchronized void load() {
        if (loaded) return;
        if (!System.getProperty("os.name").equals("Linux"))
            throw new CornuException("Cornu runs on Linux only");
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
        Path folder = Files.createTempDirectory("cornu");
        Path file = folder.resolve(LIBRARY);
        try (InputStream packed = Native.class.getResourceAsStream(LIBRARY)) {
            if (packed == null) throw new IOException("the jar has no " + LIBRARY);
            Files.copy(packed, file);
            System.load(file.toAbsolutePath().toString());
        } finally {
            // A library stays mapped without its file.
            Files.deleteIfExists(file);
            Files.delete(folder);
        }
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
