package cornu;

import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The native side of an operation, freed on close or once its owner is garbage. No two owners
 * share a context, so freeing on another thread is safe.
 */
final class Handles extends PhantomReference<Object> {
    private static final ReferenceQueue<Object> ORPHANS = new ReferenceQueue<>();
    private static final Set<Handles> OPEN = ConcurrentHashMap.newKeySet();

    /** A context for each device that was used, as opening a GPU takes longer than most jobs. */
    private static final Map<String, Long> IDLE_CONTEXTS = new ConcurrentHashMap<>();

    static {
        Thread cleaner = new Thread(Handles::freeOrphans, "Cornu cleaner");
        cleaner.setDaemon(true);
        cleaner.start();
    }

    private final String device;
    long context;

    /** Cleared while the device is at work, so that one that failed is opened afresh. */
    boolean deviceIsSound = true;

    /** The device "auto" leaves the choice to the library, and so to CORNU_DEVICE. */
    Handles(Object owner, String device) {
        super(owner, ORPHANS);
        Native.load();
        this.device = device;
        Long idle = IDLE_CONTEXTS.remove(device);
        context = idle != null ? idle : createContext(device);
        OPEN.add(this);
    }

    private static long createContext(String device) {
        long context = Native.contextCreate();
        if (context == 0) throw new OutOfMemoryError("no memory for a Cornu context");
        try {
            if (!device.equals("auto")) Native.contextChooseDevice(context, Native.bytes(device));
            return context;
        } catch (CornuException refused) {
            Native.contextRelease(context);
            throw refused;
        }
    }

    private static void freeOrphans() {
        try {
            while (true) ((Handles) ORPHANS.remove()).free();
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
        }
    }

    static int openCount() {
        return OPEN.size();
    }

    synchronized void free() {
        if (!OPEN.remove(this)) return;
        if (!deviceIsSound || IDLE_CONTEXTS.putIfAbsent(device, context) != null)
            Native.contextRelease(context);
        context = 0;
    }
}
