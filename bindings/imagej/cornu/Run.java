package cornu;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** One pass of an operation over its inputs: push, pull and flush. */
final class Run implements AutoCloseable {
    /** Called after each piece of work, with frames done and to do. It throws to stop the run. */
    interface Progress {
        void reached(int done, int total);
    }

    /** A median takes the same frames as the command's: see docs/recordings.md. */
    private static final int FEWEST_SAMPLES = 15, MOST_SAMPLES = 101, MOST_SAMPLE_BYTES = 1 << 30;

    private final long context, operation;
    private final Progress progress;
    private final Results results;
    private final List<Field> outputs = new ArrayList<>();

    /** A native frame for each image input, filled again and again. */
    private final Map<Field, Long> arrays = new HashMap<>();
    private int done, total;

    Run(Descriptor descriptor, Handles handles, Set<String> requested, Progress progress) {
        context = handles.context;
        operation = handles.operation;
        this.progress = progress;
        results = new Results(descriptor);
        for (Field port : descriptor.outputs)
            if (outputs.isEmpty() || port.isRequired() || requested.contains(port.name))
                outputs.add(port);
        Native.WARNINGS.set(results.warnings::add);
    }

    Results through(Map<Field, Frames> images, Map<Field, Table> tables) {
        results.device = Native.text(Native.contextDevice(context));
        total = countFrames(images);
        for (Field port : results.descriptor.inputs) {
            if (port.isConstant() && tables.containsKey(port)) push(port, tables.get(port));
            if (port.isConstant() && images.containsKey(port)) push(port, constant(port, images));
        }
        for (Field port : tables.keySet())
            if (!port.isConstant()) push(port, tables.get(port));
        for (; done < total; done++) {
            pushFrame(images);
            pullAll();
        }
        Native.operationFlush(context, operation);
        pullAll();
        for (Field parameter : results.descriptor.parameters) {
            byte[] value = Native.operationGet(operation, Native.bytes(parameter.name));
            if (value != null) results.parameters.put(parameter.name, Native.text(value));
        }
        return results;
    }

    /** A single frame on one port goes with every frame of another. */
    private static int countFrames(Map<Field, Frames> images) {
        int count = 0;
        for (Field port : images.keySet()) {
            int own = port.isConstant() ? 0 : images.get(port).count();
            if (count > 1 && own > 1 && own != count)
                throw new CornuException("the inputs have " + count + " and " + own + " frames");
            count = Math.max(count, own);
        }
        return count;
    }

    /** As on the command line, several frames of a background or a dark stand for their median. */
    private long constant(Field port, Map<Field, Frames> images) {
        if (arrays.containsKey(port)) return arrays.get(port);
        Frames frames = images.get(port);
        if (frames.count() == 1) return stage(port, frames, 0);
        boolean isLit = port.name.equals("background");
        if (!isLit && !port.name.equals("dark"))
            throw new CornuException(
                port.name + ": the image has " + frames.count() + " frames; give one");
        Field darkPort = results.descriptor.input("dark");
        long dark = isLit && images.containsKey(darkPort) ? constant(darkPort, images) : 0;
        arrays.put(port, median(frames, isLit, dark));
        return arrays.get(port);
    }

    private long median(Frames frames, boolean isLit, long dark) {
        int affordable = Math.max(FEWEST_SAMPLES, MOST_SAMPLE_BYTES / frames.format().bytes());
        long[] samples = new long[Math.min(frames.count(), Math.min(affordable, MOST_SAMPLES))];
        try {
            for (int i = 0; i < samples.length; i++) {
                samples[i] = createFrame(frames.format(), false);
                fill(samples[i], frames, (int) (i * (frames.count() - 1L) / (samples.length - 1)));
            }
            return Native.median(context, samples, isLit, dark);
        } finally {
            for (long sample : samples) Native.arrayRelease(sample);
        }
    }

    private void pushFrame(Map<Field, Frames> images) {
        // Backwards, as the main input sets the operation going.
        List<Field> ports = results.descriptor.inputs;
        for (int i = ports.size() - 1; i >= 0; i--) {
            Field port = ports.get(i);
            Frames frames = images.get(port);
            if (frames != null && !port.isConstant())
                push(port, stage(port, frames, Math.min(done, frames.count() - 1)));
        }
    }

    private long stage(Field port, Frames frames, int index) {
        long array = arrays.computeIfAbsent(port, unused -> createFrame(frames.format(), true));
        fill(array, frames, index);
        return array;
    }

    private long createFrame(Format format, boolean pinned) {
        return Native.arrayCreate(
            context, format.sample.ordinal(), format.height, format.width, format.channels, pinned);
    }

    private void fill(long array, Frames frames, int index) {
        ByteBuffer pixels = Native.arrayFrame(context, array, 0, frames.format().bytes());
        frames.fill(index, pixels.order(ByteOrder.nativeOrder()));
        frames.metadata(index).writeTo(context, array);
    }

    private void push(Field port, long array) {
        Native.operationPush(context, operation, Native.bytes(port.name), array, false);
    }

    private void push(Field port, Table rows) {
        long table = Native.tableCreate(context);
        try {
            rows.writeTo(context, table);
            Native.operationPush(context, operation, Native.bytes(port.name), table, true);
        } finally {
            Native.tableRelease(table);
        }
    }

    private void pullAll() {
        for (boolean more = true; more;) {
            more = false;
            for (Field port : outputs) more |= pull(port);
            progress.reached(done, total);
        }
    }

    private boolean pull(Field port) {
        long piece =
            Native.operationPull(context, operation, Native.bytes(port.name), port.isTable());
        if (piece == 0) return false;
        if (port.isTable())
            results.tables.computeIfAbsent(port.name, name -> new Table(0)).absorb(piece);
        else
            absorb(port, piece);
        return true;
    }

    private void absorb(Field port, long array) {
        try {
            if (!results.images.containsKey(port.name))
                results.images.put(
                    port.name, new Planes(Format.ofArray(array), Metadata.ofArray(array)));
            results.images.get(port.name).append(context, array);
        } finally {
            Native.arrayRelease(array);
        }
    }

    @Override
    public void close() {
        Native.WARNINGS.remove();
        Native.operationReset(operation);
        arrays.values().forEach(Native::arrayRelease);
    }
}
