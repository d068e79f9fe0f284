package cornu;

import java.util.ArrayList;
import java.util.List;

/** What an operation takes and gives. Menus, dialogs and macro options derive from it. */
final class Descriptor {
    private static final int INPUT = 0, OUTPUT = 1, PARAMETER = 2;

    final String name;
    final List<Field> inputs, outputs, parameters;
    private final long handle;

    private Descriptor(long handle) {
        this.handle = handle;
        name = get("name");
        inputs = fields(INPUT);
        outputs = fields(OUTPUT);
        parameters = fields(PARAMETER);
    }

    static List<Descriptor> all() {
        Native.load();
        List<Descriptor> all = new ArrayList<>();
        for (long next; (next = Native.descriptorAt(all.size())) != 0;)
            all.add(new Descriptor(next));
        return all;
    }

    static Descriptor named(String name) {
        for (Descriptor descriptor : all())
            if (descriptor.name.equals(name)) return descriptor;
        throw new CornuException("there is no operation '" + name + "'");
    }

    private List<Field> fields(int role) {
        List<Field> fields = new ArrayList<>();
        for (long next; (next = Native.descriptorField(handle, role, fields.size())) != 0;)
            fields.add(new Field(next));
        return fields;
    }

    /** Empty where the key does not apply. */
    String get(String key) {
        String value = Native.text(Native.descriptorGet(handle, Native.bytes(key)));
        return value == null ? "" : value;
    }

    /** Null if there is no such input. */
    Field input(String port) {
        return inputs.stream().filter(field -> field.name.equals(port)).findAny().orElse(null);
    }

    /** The port for the frames to work on; null if the operation takes none. */
    Field framesInput() {
        Field first = inputs.isEmpty() ? null : inputs.get(0);
        return first == null || first.isTable() || first.isConstant() ? null : first;
    }

    Field mainOutput() {
        return outputs.get(0);
    }

    /** Whether each frame gives images by itself, as in a filter. */
    boolean mapsFrames() {
        return framesInput() != null && !mainOutput().isTable() && get("reach").equals("frame");
    }

    /** "holo.detect" is "Holo Detect". */
    static String title(String name) {
        List<String> words = new ArrayList<>();
        for (String word : name.split("[._]"))
            words.add(Character.toUpperCase(word.charAt(0)) + word.substring(1));
        return String.join(" ", words);
    }
}
