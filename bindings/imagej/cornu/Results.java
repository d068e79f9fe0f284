package cornu;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** All that one run gave, in Java's memory. ImgLib2.image gives its images. */
public final class Results {
    final Descriptor descriptor;
    final Map<String, Planes> images = new LinkedHashMap<>();
    final Map<String, Table> tables = new LinkedHashMap<>();
    final Map<String, String> parameters = new LinkedHashMap<>();
    final List<String> warnings = new ArrayList<>();
    String device;

    Results(Descriptor descriptor) {
        this.descriptor = descriptor;
    }

    /** The main output. */
    public Table table() {
        return table(descriptor.mainOutput().name);
    }

    public Table table(String port) {
        if (!tables.containsKey(port))
            throw new CornuException(descriptor.name + " gave no table '" + port + "'");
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
