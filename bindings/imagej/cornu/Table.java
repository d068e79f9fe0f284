package cornu;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** Named columns of numbers or text, in Java's memory. A column's name ends in its unit. */
public final class Table {
    /** In the order of cornu_column_type. */
    enum Type { REAL, INTEGER, TEXT }

    static final class Column {
        final Type type;
        /** One of the two is in use, and may be longer than the table. */
        double[] numbers = {};
        String[] texts = {};

        Column(Type type) {
            this.type = type;
        }

        void reserve(int rows) {
            if (type == Type.TEXT && texts.length < rows)
                texts = Arrays.copyOf(texts, Math.max(rows, 2 * texts.length));
            if (type != Type.TEXT && numbers.length < rows)
                numbers = Arrays.copyOf(numbers, Math.max(rows, 2 * numbers.length));
        }
    }

    final Map<String, Column> columns = new LinkedHashMap<>();
    private int rows;

    Table(int rows) {
        this.rows = rows;
    }

    public int rows() {
        return rows;
    }

    public List<String> names() {
        return new ArrayList<>(columns.keySet());
    }

    /** A copy of a column of numbers, with NaN where they are unknown. */
    public double[] numbers(String name) {
        if (!hasNumbers(name)) throw new CornuException("there is no column of numbers " + name);
        return Arrays.copyOf(columns.get(name).numbers, rows);
    }

    /** A copy of a column of text. */
    public String[] texts(String name) {
        if (!columns.containsKey(name) || hasNumbers(name))
            throw new CornuException("there is no column of text " + name);
        return Arrays.copyOf(columns.get(name).texts, rows);
    }

    boolean hasNumbers(String name) {
        return columns.containsKey(name) && columns.get(name).type != Type.TEXT;
    }

    /** The column of this name, which is added if need be. */
    Column column(String name, Type type) {
        Column column = columns.computeIfAbsent(name, unused -> new Column(type));
        column.reserve(rows);
        return column;
    }

    void keepRows(IntPredicate wanted) {
        arrange(IntStream.range(0, rows).filter(wanted).toArray());
    }

    /** Rows with equal numbers keep their order. */
    void sortBy(String name) {
        double[] keys = numbers(name);
        arrange(IntStream.range(0, rows)
                    .boxed()
                    .sorted(Comparator.comparingDouble(row -> keys[row]))
                    .mapToInt(row -> row)
                    .toArray());
    }

    private void arrange(int[] order) {
        rows = order.length;
        for (Column column : columns.values()) {
            if (column.type == Type.TEXT)
                column.texts =
                    Arrays.stream(order).mapToObj(i -> column.texts[i]).toArray(String[] ::new);
            else
                column.numbers = Arrays.stream(order).mapToDouble(i -> column.numbers[i]).toArray();
        }
    }

    /** The other table has the same columns. */
    void append(Table other) {
        int first = rows;
        rows += other.rows;
        other.columns.forEach((name, added) -> {
            Column column = column(name, added.type);
            if (added.type == Type.TEXT)
                System.arraycopy(added.texts, 0, column.texts, first, other.rows);
            else
                System.arraycopy(added.numbers, 0, column.numbers, first, other.rows);
        });
    }

    /** Appends the rows of a native table, and releases it. */
    void absorb(long table) {
        try {
            int first = rows;
            rows += Native.tableRows(table);
            String name;
            for (int i = 0; (name = Native.text(Native.tableColumnName(table, i))) != null; i++) {
                Column column = column(name, Type.values()[Native.tableColumnType(table, i)]);
                if (rows > first) read(table, i, column, first);
            }
        } finally {
            Native.tableRelease(table);
        }
    }

    private void read(long table, int index, Column column, int first) {
        if (column.type == Type.TEXT) {
            for (int row = first; row < rows; row++)
                column.texts[row] = Native.text(Native.tableText(table, index, row - first));
            return;
        }
        ByteBuffer cells = Native.tableColumnData(table, index).order(ByteOrder.nativeOrder());
        for (int row = first; row < rows; row++)
            column.numbers[row] = column.type == Type.REAL ? cells.getDouble() : cells.getLong();
    }

    /** Fills a native table that has no columns yet. */
    void writeTo(long context, long table) {
        columns.forEach((name, column)
                            -> Native.tableAddColumn(
                                context, table, Native.bytes(name), column.type.ordinal()));
        Native.tableResize(context, table, rows);
        int index = 0;
        for (Column column : columns.values())
            if (rows > 0) write(context, table, index++, column);
    }

    private void write(long context, long table, int index, Column column) {
        if (column.type == Type.TEXT) {
            for (int row = 0; row < rows; row++)
                Native.tableSetText(context, table, index, row, Native.bytes(column.texts[row]));
            return;
        }
        ByteBuffer cells = Native.tableColumnData(table, index).order(ByteOrder.nativeOrder());
        for (int row = 0; row < rows; row++) {
            if (column.type == Type.REAL)
                cells.putDouble(column.numbers[row]);
            else
                cells.putLong((long) column.numbers[row]);
        }
    }
}
