package cornu;

import ij.macro.Interpreter;
import ij.plugin.frame.Recorder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Options as macros give them: "window=5 per_second dark=[laser off]". ImageJ's own parser ignores
 * a misspelt key and finds "tau" in "vessel_tau", which would give wrong numbers in silence.
 */
final class MacroOptions {
    private MacroOptions() {}

    static Map<String, String> defaults(List<Option> options) {
        Map<String, String> values = new LinkedHashMap<>();
        for (Option option : options) values.put(option.name, option.defaultValue);
        return values;
    }

    /** A value for each option. */
    static Map<String, String> parse(String text, List<Option> options) {
        Map<String, String> values = defaults(options);
        for (String word : words(text)) {
            String[] pair = word.split("=", 2);
            Option option = find(options, pair[0].replace('-', '_'));
            if (pair.length == 1 && option.kind != Option.Kind.FLAG)
                throw new CornuException(option.name + ": a value is needed, after =");
            String value = pair.length == 1 ? "true" : valueOf(pair[1]);
            option.check(value);
            values.put(option.name, value);
        }
        return values;
    }

    private static Option find(List<Option> options, String name) {
        for (Option option : options)
            if (option.name.equals(name)) return option;
        throw new CornuException("there is no option '" + name + "'; there are "
            + String.join(", ", defaults(options).keySet()));
    }

    /** Splits at spaces, except in a value that starts with [, up to its own ]. */
    private static List<String> words(String text) {
        List<String> words = new ArrayList<>();
        int start = 0, depth = 0;
        for (int i = 0; i <= text.length(); i++) {
            char next = i < text.length() ? text.charAt(i) : ' ';
            if (next == '[' && (depth > 0 || i > 0 && text.charAt(i - 1) == '=')) depth++;
            if (next == ']' && depth > 0) depth--;
            if (depth > 0 || !Character.isWhitespace(next)) continue;
            if (i > start) words.add(text.substring(start, i));
            start = i + 1;
        }
        if (depth > 0) throw new CornuException("a ] is missing in: " + text.substring(start));
        return words;
    }

    private static String valueOf(String text) {
        if (text.startsWith("[") && text.endsWith("]")) return text.substring(1, text.length() - 1);
        Interpreter macro = Interpreter.getInstance();
        if (!text.startsWith("&") || macro == null) return text;
        String value = macro.getVariableAsString(text.substring(1));
        if (value == null)
            throw new CornuException("the macro has no variable " + text.substring(1));
        // ImageJ gives the number 5 as 5.0.
        return value.replaceFirst("^(-?\\d+)\\.0$", "$1");
    }

    /** Leaves out defaults, so that a macro follows each image's calibration and each machine. */
    static String format(Map<String, String> values, List<Option> options) {
        List<String> words = new ArrayList<>();
        for (Option option : options) {
            String value = values.get(option.name);
            if (value.equals(option.defaultValue)) continue;
            if (option.kind == Option.Kind.FLAG && value.equals("true"))
                words.add(option.name);
            else if (value.matches("[^\\s\\[&]+"))
                words.add(option.name + "=" + value);
            else
                words.add(option.name + "=[" + value + "]");
        }
        // Without any text, ImageJ would show the dialog.
        return words.isEmpty() ? " " : String.join(" ", words);
    }

    /** Takes the command from the recorder, so that only one that succeeds is recorded. */
    static boolean takeOverRecording(String command) {
        boolean isRecorded = Recorder.record && command.equals(Recorder.getCommand());
        if (isRecorded) Recorder.disableCommandRecording();
        return isRecorded;
    }

    static void record(String command, String options, boolean takesImage) {
        String call = !Recorder.scriptMode() ? "run(" : takesImage ? "IJ.run(imp, " : "IJ.run(";
        Recorder.recordString(
            call + "\"" + command + "\", \"" + Recorder.fixString(options) + "\");\n");
    }
}
