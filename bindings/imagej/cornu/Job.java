package cornu;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/** A job of the library, for the thread that made it. A null port is the main one. */
final class Job implements AutoCloseable {
    /** Called about ten times a second, with frames done and to do. It throws to stop the run. */
    interface Progress {
        void reached(int done, int total);
    }

    /** The job that the library's calls on this thread are for. */
    static final ThreadLocal<Job> CURRENT = new ThreadLocal<>();

    final List<String> warnings = new ArrayList<>();
    private final long context, handle;
    private final Job outer = CURRENT.get();
    private final List<Frames> sources = new ArrayList<>();
    private Progress progress = (done, total) -> {};

    /** A null operation makes a job for a flow. */
    Job(long context, String operation) {
        this.context = context;
        handle = Native.jobCreate(context, Native.bytes(operation));
        CURRENT.set(this);
    }

    void set(String name, String value) {
        Native.jobSet(context, handle, Native.bytes(name), Native.bytes(value));
    }

    void addInput(String path) {
        Native.jobAddInput(context, handle, Native.bytes(path));
    }

    void input(String port, Frames frames) {
        sources.add(frames);
        Native.jobSetSource(
            context, handle, Native.bytes(port), frames.count(), sources.size() - 1);
    }

    void input(String port, Table rows) {
        long table = Native.tableCreate(context);
        try {
            rows.writeTo(context, table);
            Native.jobSetTable(context, handle, Native.bytes(port), table);
        } finally {
            Native.tableRelease(table);
        }
    }

    void request(String port) {
        Native.jobRequest(context, handle, Native.bytes(port));
    }

    void check() {
        Native.jobCheck(context, handle);
    }

    void runInto(Results results, Progress watcher) {
        progress = watcher;
        long[] piece = new long[2];
        for (String port; (port = Native.text(Native.jobNext(context, handle, piece))) != null;) {
            if (piece[0] != 0)
                absorb(results, port, piece[0]);
            else
                results.tables.computeIfAbsent(port, name -> new Table(0)).absorb(piece[1]);
            reportProgress();
        }
        results.warnings.addAll(warnings);
    }

    private void absorb(Results results, String port, long array) {
        try {
            if (!results.images.containsKey(port))
                results.images.put(
                    port, new Planes(Format.ofArray(array), Metadata.ofArray(array)));
            results.images.get(port).append(context, array);
        } finally {
            Native.arrayRelease(array);
        }
    }

    /** After a run, the value that was in use; null if there was none. */
    String parameter(String name) {
        return Native.text(Native.jobParameter(handle, Native.bytes(name)));
    }

    void reportProgress() {
        progress.reached((int) Native.jobGet(handle, Native.bytes("done")),
            (int) Native.jobGet(handle, Native.bytes("total")));
    }

    /** A new array, for the library to release. */
    long frame(int source, int index) {
        Frames frames = sources.get(source);
        Format format = frames.format();
        long array = Native.arrayCreate(
            context, format.sample.ordinal(), format.height, format.width, format.channels);
        try {
            ByteBuffer pixels = Native.arrayFrame(context, array, 0, format.bytes());
            frames.fill(index, pixels.order(ByteOrder.nativeOrder()));
            frames.metadata().writeTo(context, array);
            return array;
        } catch (RuntimeException | Error failure) {
            Native.arrayRelease(array);
            throw failure;
        }
    }

    @Override
    public void close() {
        Native.jobRelease(handle);
        CURRENT.set(outer);
    }
}
