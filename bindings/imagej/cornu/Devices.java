package cornu;

import ij.Prefs;
import java.util.ArrayList;
import java.util.List;

/** The devices of this machine, and the one that the user prefers. */
final class Devices {
    private static final String PREFERENCE = "cornu.device";

    private Devices() {}

    /** The table of cornu_list_devices. */
    static Table list() {
        Object owner = new Object();
        synchronized (owner) {
            Handles handles = new Handles(owner, "auto");
            try {
                Table devices = new Table(0);
                devices.absorb(Native.listDevices(handles.context));
                return devices;
            } finally {
                handles.free();
            }
        }
    }

    static List<String> choices() {
        Table devices = list();
        String[] names = devices.texts("device");
        double[] available = devices.numbers("available");
        List<String> choices = new ArrayList<>();
        choices.add("auto");
        for (int row = 0; row < names.length; row++)
            if (available[row] != 0) choices.add(names[row]);
        return choices;
    }

    /** Without its choices: finding them starts every driver, which a macro need not wait for. */
    static Option option(String help) {
        return new Option(Form.DEVICE, Option.Kind.DEVICE, Prefs.get(PREFERENCE, "auto"), help);
    }

    static void prefer(String device) {
        Prefs.set(PREFERENCE, device);
    }
}
