package cornu;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;

/** Writes plugins.config, from which ImageJ makes the menus. The build runs it. */
final class MenuFile {
    private MenuFile() {}

    /** ImageJ has one list of names for all commands, hence the prefix. */
    static String command(String operation) {
        return "Cornu " + Descriptor.title(operation) + "...";
    }

    public static void main(String[] arguments) throws IOException {
        List<String> lines = new ArrayList<>();
        for (Descriptor descriptor : Descriptor.all()) {
            String[] words = descriptor.name.split("\\.");
            String family = words.length > 1 ? ">" + Descriptor.title(words[0]) : "";
            lines.add(String.format("Plugins>Cornu%s, \"%s\", cornu.OperationCommand(\"%s\")",
                family, command(descriptor.name), descriptor.name));
        }
        lines.add("Plugins>Cornu, \"" + FlowCommand.NAME + "\", cornu.FlowCommand");
        lines.add("Plugins>Cornu, \"" + DevicesCommand.NAME + "\", cornu.DevicesCommand");
        Files.write(Paths.get(arguments[0]), lines);
    }
}
