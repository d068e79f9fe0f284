package cornu;

import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/**
 * An operation on a device, with its parameters and inputs. ImgLib2.input gives it images.
 *
 * <p>A run frees its working memory as it ends. The rest is freed by close, or else when the object
 * is garbage. Methods are synchronized, which also keeps the object alive during native calls.
 */
public final class Operation implements AutoCloseable {
    final Descriptor descriptor;
    private final Handles handles;
    private final Map<Field, Frames> images = new LinkedHashMap<>();
    private final Map<Field, Table> tables = new LinkedHashMap<>();
    private final Set<String> requested = new LinkedHashSet<>();

    /** The name is the command's, with a dot: "holo.detect". */
    public Operation(String name) {
        this(name, "auto");
    }

    /** The device is auto, cpu, cuda[:N] or opencl[:N]. */
    public Operation(String name, String device) {
        descriptor = Descriptor.named(name);
        handles = new Handles(this, device);
        synchronized (this) {
            handles.operation = Native.operationCreate(handles.context, Native.bytes(name));
        }
    }

    /** The value is text as on the command line, such as "632.8nm". Null restores the default. */
    public synchronized Operation set(String name, String value) {
        Native.operationSet(handles.context, handle(), Native.bytes(name), Native.bytes(value));
        return this;
    }

    /** Asks for an optional output. */
    public synchronized Operation request(String port) {
        Native.operationRequest(handles.context, handle(), Native.bytes(port));
        requested.add(port.replace('-', '_'));
        return this;
    }

    /** A null port is the main one. */
    public synchronized Operation input(String port, Table table) {
        tables.put(inputPort(port, true), table);
        return this;
    }

    synchronized void inputFrames(String port, Frames frames) {
        images.put(inputPort(port, false), frames);
    }

    private Field inputPort(String port, boolean isTable) {
        Field field = port == null && !descriptor.inputs.isEmpty() ? descriptor.inputs.get(0)
                                                                   : descriptor.input(port);
        if (field == null || field.isTable() != isTable)
            throw new CornuException(descriptor.name + " takes no " + (isTable ? "table" : "image")
                + (port == null ? " as its main input" : " '" + port + "'"));
        return field;
    }

    /** Finds missing and conflicting parameters without any data. */
    synchronized void check() {
        Native.operationCheck(handles.context, handle());
    }

    /** Works through the inputs. It may be called again, with other inputs or parameters. */
    public Results run() {
        return run((done, total) -> {});
    }

    synchronized Results run(Run.Progress progress) {
        check();
        for (Field port : descriptor.inputs)
            if (port.isRequired() && !images.containsKey(port) && !tables.containsKey(port))
                throw new CornuException(port.name + ": an input is required (" + port.help + ")");
        handles.deviceIsSound = false;
        try (Run run = new Run(descriptor, handles, requested, progress)) {
            Results results = run.through(images, tables);
            handles.deviceIsSound = true;
            return results;
        }
    }

    private long handle() {
        if (handles.operation == 0) throw new CornuException("the operation is closed");
        return handles.operation;
    }

    @Override
    public synchronized void close() {
        handles.free();
        images.clear();
        tables.clear();
    }
}
