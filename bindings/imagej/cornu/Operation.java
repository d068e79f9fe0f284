package cornu;

import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/**
 * An operation or a flow on a device, with its parameters and inputs. ImgLib2.input gives it
 * images.
 *
 * <p>A run frees its working memory as it ends. The rest is freed by close, or else when the object
 * is garbage. Methods are synchronized, which also keeps the object alive during native calls.
 */
public final class Operation implements AutoCloseable {
    /** One of the two is null. */
    private final Descriptor descriptor;
    private final String flow;
    private final Handles handles;
    private final Map<String, String> settings = new LinkedHashMap<>();
    /** The main port's key is null. */
    private final Map<String, Frames> images = new LinkedHashMap<>();
    private final Map<String, Table> tables = new LinkedHashMap<>();
    private final Set<String> requested = new LinkedHashSet<>();

    /** The name is the command's, with a dot: "holo.detect". */
    public Operation(String name) {
        this(name, "auto");
    }

    /** The device is auto, cpu, cuda[:N] or opencl[:N]. */
    public Operation(String name, String device) {
        this(Descriptor.named(name), null, device);
        for (Field port : descriptor.outputs)
            if (port == descriptor.mainOutput() || port.isRequired()) requested.add(port.name);
    }

    /**
     * The flow in a file. Its parameters are NODE.PARAMETER, its inputs are the nodes of the types
     * input, read and read_table, and its outputs those of the type output.
     */
    public static Operation ofFlow(String file, String device) {
        Operation operation = new Operation(null, file, device);
        operation.requested.add(null);
        return operation;
    }

    private Operation(Descriptor descriptor, String flow, String device) {
        this.descriptor = descriptor;
        this.flow = flow;
        handles = new Handles(this, device);
    }

    /**
     * Sets a parameter, or another flag of the command, such as background or frames. The value is
     * text as on the command line, such as "632.8nm". Null restores the default.
     */
    public synchronized Operation set(String name, String value) {
        try (Job trial = emptyJob()) {
            if (value != null) trial.set(name, value);
        }
        settings.compute(name.contains(".") ? name : name.replace('-', '_'), (key, old) -> value);
        return this;
    }

    /** Asks for an optional output. */
    public synchronized Operation request(String port) {
        try (Job trial = emptyJob()) {
            trial.request(port);
        }
        if (descriptor != null) requested.add(port.replace('-', '_'));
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

    private String inputPort(String port, boolean isTable) {
        if (descriptor == null) return port;
        Field first = descriptor.inputs.isEmpty() ? null : descriptor.inputs.get(0);
        Field field = port == null ? first : descriptor.input(port);
        if (field == null || field.isTable() != isTable)
            throw new CornuException(descriptor.name + " takes no " + (isTable ? "table" : "image")
                + (port == null ? " as its main input" : " '" + port + "'"));
        return field == first && !field.isConstant() ? null : field.name;
    }

    private Job emptyJob() {
        if (handles.context == 0) throw new CornuException("the operation is closed");
        return new Job(handles.context, descriptor == null ? null : descriptor.name);
    }

    private void setUp(Job job) {
        if (flow != null) job.addInput(flow);
        settings.forEach(job::set);
        images.forEach(job::input);
        tables.forEach(job::input);
        requested.forEach(job::request);
    }

    /** Finds the mistakes that need no computing. */
    synchronized void check() {
        try (Job job = emptyJob()) {
            setUp(job);
            job.check();
        }
    }

    /** Works through the inputs. It may be called again, with other inputs or parameters. */
    public Results run() {
        return run((done, total) -> {});
    }

    synchronized Results run(Job.Progress progress) {
        try (Job job = emptyJob()) {
            setUp(job);
            Results results = descriptor == null
                ? new Results(flow, null)
                : new Results(descriptor.name, descriptor.mainOutput().name);
            handles.deviceIsSound = false;
            // Once the context's device is open, the job computes on it.
            results.device = Native.text(Native.contextDevice(handles.context));
            job.runInto(results, progress);
            handles.deviceIsSound = true;
            if (descriptor != null)
                for (Field field : descriptor.parameters)
                    results.parameters.compute(field.name, (name, old) -> job.parameter(name));
            return results;
        }
    }

    @Override
    public synchronized void close() {
        handles.free();
        images.clear();
        tables.clear();
    }
}
