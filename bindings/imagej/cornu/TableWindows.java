package cornu;

import ij.IJ;
import ij.Macro;
import ij.WindowManager;
import ij.measure.ResultsTable;
import ij.plugin.filter.Analyzer;
import java.awt.Frame;
import java.awt.GraphicsEnvironment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.WeakHashMap;

/** Between the library's tables and ImageJ's, which go by their titles. */
final class TableWindows {
    static final String RESULTS = "Results";

    /** ImageJ saves the digits that it shows, which are three unless it is told otherwise. */
    private static final int DECIMALS = 6, DECIMALS_OF_SECONDS = 9;

    private static final Map<ResultsTable, Integer> ROWS_AS_SHOWN =
        Collections.synchronizedMap(new WeakHashMap<>());

    private TableWindows() {}

    static List<String> titles() {
        List<String> titles = new ArrayList<>();
        for (String title : WindowManager.getNonImageTitles())
            if (find(title) != null) titles.add(title);
        return titles;
    }

    static ResultsTable find(String title) {
        return title.equals(RESULTS) ? Analyzer.getResultsTable()
                                     : ResultsTable.getResultsTable(title);
    }

    static Table read(String port, String title) {
        ResultsTable source = find(title);
        if (source == null || source.getLastColumn() < 0)
            throw new CornuException(port + ": no table '" + title + "' is open");
        Table table = new Table(source.size());
        for (int index = 0; index <= source.getLastColumn(); index++)
            if (source.columnExists(index)) readColumn(source, index, table);
        return table;
    }

    private static void readColumn(ResultsTable source, int index, Table table) {
        String name = source.getColumnHeading(index).trim().toLowerCase(Locale.ROOT);
        double[] numbers = new double[table.rows()];
        String[] texts = new String[table.rows()];
        boolean isText = false;
        for (int row = 0; row < table.rows(); row++) {
            numbers[row] = source.getValueAsDouble(index, row);
            if (!Double.isNaN(numbers[row])) continue;
            texts[row] = source.getStringValue(index, row);
            isText |= !texts[row].isEmpty() && !texts[row].equals("NaN");
        }
        if (isText) {
            for (int row = 0; row < table.rows(); row++)
                if (texts[row] == null) texts[row] = source.getStringValue(index, row);
            table.column(name, Table.Type.TEXT).texts = texts;
        } else {
            boolean isWhole = Arrays.stream(numbers).allMatch(number -> number == (int) number);
            table.column(name, isWhole ? Table.Type.INTEGER : Table.Type.REAL).numbers = numbers;
        }
    }

    /** Shows the table under this title. What had the title may be kept, under a numbered one. */
    static void showKeeping(Table table, String title) {
        ResultsTable old = find(title);
        if (old != null && isWorthKeeping(old)) {
            int number = 1;
            while (find(title + "-" + number) != null) number++;
            display((ResultsTable) old.clone(), title + "-" + number);
        }
        show(table, title);
    }

    /** A macro that goes through many files must not leave a window for each. */
    private static boolean isWorthKeeping(ResultsTable old) {
        boolean isOwn = ROWS_AS_SHOWN.getOrDefault(old, -1) == old.size();
        return old.size() > 0 && IJ.getInstance() != null && !(isOwn && Macro.getOptions() != null);
    }

    static void show(Table table, String title) {
        ResultsTable shown = new ResultsTable();
        // This sets ImageJ's own format, so it comes before ours.
        if (title.equals(RESULTS)) Analyzer.setResultsTable(shown);
        shown.showRowNumbers(title.equals(RESULTS)); // where ImageJ insists on them
        shown.setNaNEmptyCells(true);
        for (int row = 0; row < table.rows(); row++) shown.incrementCounter();
        table.columns.forEach((name, column) -> {
            int index = shown.getFreeColumn(name);
            for (int row = 0; row < table.rows(); row++) {
                if (column.type == Table.Type.TEXT)
                    shown.setValue(index, row, column.texts[row]);
                else
                    shown.setValue(index, row, column.numbers[row]);
            }
            shown.setDecimalPlaces(index,
                column.type != Table.Type.REAL ? 0
                    : name.equals("time_s")    ? DECIMALS_OF_SECONDS
                                               : DECIMALS);
        });
        ROWS_AS_SHOWN.put(shown, shown.size());
        display(shown, title);
    }

    private static void display(ResultsTable table, String title) {
        if (!GraphicsEnvironment.isHeadless())
            table.show(title);
        else if (!title.equals(RESULTS))
            IJ.log("Cornu: without a display there is no table " + title + "; try title=Results");
        // Save As > Results takes the window in front.
        Frame window = WindowManager.getFrame(title);
        if (window == null) return;
        WindowManager.toFront(window);
        WindowManager.setWindow(window);
    }
}
