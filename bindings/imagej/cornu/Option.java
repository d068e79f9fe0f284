package cornu;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** A field of a dialog, which is also a key in a macro. Values are text; empty means absent. */
final class Option {
    enum Kind { TEXT, FILE, FLAG, CHOICE, WINDOW, DEVICE }

    final String name, help, defaultValue;
    final Kind kind;
    /** Of a WINDOW, those that the dialog offers; a macro may name others. */
    List<String> choices = Collections.emptyList();
    boolean isRequired;
    /** A macro may also give an option that does not apply to this image. */
    boolean isShown = true;

    Option(String name, Kind kind, String defaultValue, String help) {
        this.name = name;
        this.kind = kind;
        this.defaultValue = defaultValue;
        this.help = help;
    }

    static Option flag(String name, boolean defaultValue, String help) {
        return new Option(name, Kind.FLAG, String.valueOf(defaultValue), help);
    }

    Option among(List<String> offered) {
        choices = offered;
        return this;
    }

    Option among(String... offered) {
        return among(Arrays.asList(offered));
    }

    Option shownIf(boolean applies) {
        isShown = applies;
        return this;
    }

    void check(String value) {
        List<String> allowed = kind == Kind.FLAG ? Arrays.asList("true", "false") : choices;
        if ((kind == Kind.FLAG || kind == Kind.CHOICE) && !allowed.contains(value))
            throw new CornuException(
                name + ": '" + value + "' is not one of " + String.join(", ", allowed));
    }
}
