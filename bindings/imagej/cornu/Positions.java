package cornu;

/** The places of a table's rows in pixels, with (0, 0) at the centre of the top-left one. */
final class Positions {
    private final Table table;
    /** What follows x and y in the columns' names. */
    private final String unit;
    private final double pixel;

    private Positions(Table table, String unit, double pixel) {
        this.table = table;
        this.unit = unit;
        this.pixel = pixel;
    }

    /** Null if the table has no places, or has them in micrometres and the pixel size is NaN. */
    static Positions of(Table table, double pixelSize) {
        if (table.hasNumbers("x_px") && table.hasNumbers("y_px"))
            return new Positions(table, "_px", 1);
        if (table.hasNumbers("x_um") && table.hasNumbers("y_um") && pixelSize > 0)
            return new Positions(table, "_um", pixelSize);
        return ofPair(table, 2);
    }

    /** Of a table that pairs places in the reference, side 1, with places in the image, side 2. */
    static Positions ofPair(Table table, int side) {
        String unit = side + "_px";
        return table.hasNumbers("x" + unit) && table.hasNumbers("y" + unit)
            ? new Positions(table, unit, 1)
            : null;
    }

    /** The name is a column's, without its unit. NaN if there is no such column. */
    double get(String name, int row) {
        return table.hasNumbers(name + unit) ? table.columns.get(name + unit).numbers[row] / pixel
                                             : Double.NaN;
    }

    void shift(int right, int down) {
        for (int row = 0; row < table.rows(); row++) {
            table.columns.get("x" + unit).numbers[row] += right * pixel;
            table.columns.get("y" + unit).numbers[row] += down * pixel;
        }
    }

    void keepInside(Selection selection) {
        table.keepRows(row
            -> selection.contains(
                (int) Math.round(get("x", row)), (int) Math.round(get("y", row))));
    }
}
