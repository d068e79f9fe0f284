package cornu;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** All that one run gave, in Java's memory. ImgLib2.image gives its images. */
public final class Results {
    /** The operation or the flow. */
    final String origin;
    private final String mainPort;
    final Map<String, Planes> images = new LinkedHashMap<>();
    final Map<String, Table> tables = new LinkedHashMap<>();
    final Map<String, String> parameters = new LinkedHashMap<>();
    final List<String> warnings = new ArrayList<>();
    String device;

    /** A flow has no main port, so it gives null. */
    Results(String origin, String mainPort) {
        this.origin = origin;
        this.mainPort = mainPort;
    }

    String mainPort() {
        if (mainPort == null) throw new CornuException("name one of the flow's output nodes");
        return mainPort;
    }

    /** The main output. */
    public Table table() {
        return table(mainPort());
    }

    public Table table(String port) {
        if (!tables.containsKey(port))
            throw new CornuException(origin + " gave no table '" + port + "'");
        return tables.get(port);
    }

    /** The value that was in use, an automatic one as it was last worked out; else null. */
    public String parameter(String name) {
        return parameters.get(name);
    }

    public List<String> warnings() {
        return new ArrayList<>(warnings);
    }
}
