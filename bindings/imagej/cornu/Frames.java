package cornu;

import java.nio.ByteBuffer;

/** An input's frames, handed over one at a time. */
interface Frames {
    Format format();

    int count();

    /** Writes a frame to a buffer of its size, which is in native byte order and at its start. */
    void fill(int index, ByteBuffer pixels);

    default Metadata metadata() {
        return new Metadata();
    }
}
