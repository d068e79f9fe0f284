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

    private final long context, operation;
    private final Progress progress;
    private final Results results;
    private final List<Field> outputs = new ArrayList<>();

    /** A native frame for each image input, filled again and again. */
    private final Map<Field, Long> staging = new HashMap<>();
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
            if (port.isConstant() && images.containsKey(port)) push(port, reduce(port, images), 0);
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
    private Frames reduce(Field port, Map<Field, Frames> images) {
        Frames frames = images.get(port);
        if (frames.count() == 1) return frames;
        if (port.name.equals("dark")) return Median.of(frames);
        if (!port.name.equals("background"))
            throw new CornuException(
                port.name + ": the image has " + frames.count() + " frames; give one");
        Field darkPort = results.descriptor.input("dark");
        return Median.ofLit(frames, images.containsKey(darkPort) ? reduce(darkPort, images) : null);
    }

    private void pushFrame(Map<Field, Frames> images) {
        // Backwards, as the main input sets the operation going.
        List<Field> ports = results.descriptor.inputs;
        for (int i = ports.size() - 1; i >= 0; i--) {
            Frames frames = images.get(ports.get(i));
            if (frames != null && !ports.get(i).isConstant())
                push(ports.get(i), frames, Math.min(done, frames.count() - 1));
        }
    }

    private void push(Field port, Frames frames, int index) {
        Format format = frames.format();
        long array = staging.computeIfAbsent(port,
            unused
            -> Native.arrayCreate(
                context, format.sample.ordinal(), format.height, format.width, format.channels));
        ByteBuffer pixels = Native.arrayFrame(context, array, 0, format.bytes());
        frames.fill(index, pixels.order(ByteOrder.nativeOrder()));
        frames.facts(index).writeTo(context, array);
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
                    port.name, new Planes(Format.ofArray(array), Facts.ofArray(array)));
            results.images.get(port.name).append(context, array);
        } finally {
            Native.arrayRelease(array);
        }
    }

    @Override
    public void close() {
        Native.WARNINGS.remove();
        Native.operationReset(operation);
        staging.values().forEach(Native::arrayRelease);
    }
}
