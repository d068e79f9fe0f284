package cornu;

/** A failure, with one line that names its cause. */
public final class CornuException extends RuntimeException {
    private static final long serialVersionUID = 1;

    CornuException(String message) {
        super(message);
    }
}
