package cornu;

/** A port or a parameter; include/cornu/operation.h explains its keys. */
final class Field {
    final String name, type, help;
    /** Empty where there is no default. */
    final String defaultValue;
    private final long handle;

    Field(long handle) {
        this.handle = handle;
        name = get("name");
        type = get("type");
        help = get("help");
        defaultValue = get("default");
    }

    /** Empty where the key does not apply. */
    String get(String key) {
        String value = Native.text(Native.fieldGet(handle, Native.bytes(key)));
        return value == null ? "" : value;
    }

    boolean isTable() {
        return type.equals("table");
    }

    /** What the command line takes without a flag cannot be left out either. */
    boolean isRequired() {
        return get("use").equals("required") || get("positional").equals("true");
    }

    boolean isConstant() {
        return get("use").equals("constant");
    }
}
