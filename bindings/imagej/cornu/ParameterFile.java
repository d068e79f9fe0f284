package cornu;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;

/** A parameter that may name a file. Operations open no files, so they are given its text. */
final class ParameterFile {
    private static final int MOST_BYTES = 1 << 20;

    private ParameterFile() {}

    /** The file's text, which ends in a line break to tell it from a name; else the value. */
    static String resolve(String value) {
        File file = new File(value);
        boolean looksLikePath = value.matches("[^{\\n]*[./][^{\\n]*");
        if (!file.isFile() && !looksLikePath) return value;
        if (!file.isFile()) throw new CornuException(value + ": there is no such file");
        if (file.length() > MOST_BYTES)
            throw new CornuException(value + ": the file is too large for this");
        try {
            String text = decode(Files.readAllBytes(file.toPath()));
            if (text.indexOf('\0') >= 0)
                throw new CornuException(value + ": this is not a text file");
            return text + "\n";
        } catch (IOException failure) {
            throw new CornuException(value + ": the file could not be read: " + failure);
        }
    }

    private static String decode(byte[] bytes) {
        boolean isWide = bytes.length >= 2 && (bytes[0] & bytes[1] & 0xff) == 0xfe;
        return new String(bytes, isWide ? StandardCharsets.UTF_16 : StandardCharsets.UTF_8)
            .replaceFirst("^\ufeff", "");
    }
}
