package cornu;

import ij.IJ;
import ij.gui.GenericDialog;
import java.awt.BorderLayout;
import java.awt.Button;
import java.awt.Checkbox;
import java.awt.Choice;
import java.awt.Color;
import java.awt.Component;
import java.awt.Dimension;
import java.awt.Font;
import java.awt.GridBagConstraints;
import java.awt.GridBagLayout;
import java.awt.GridLayout;
import java.awt.Insets;
import java.awt.Label;
import java.awt.Panel;
import java.awt.TextField;
import java.awt.event.FocusAdapter;
import java.awt.event.FocusEvent;
import java.awt.event.MouseAdapter;
import java.awt.event.MouseEvent;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** A dialog of options in columns, which explains the one under the pointer or in focus. */
final class OptionsDialog {
    private static final int MOST_ROWS = 14, FIELD_LETTERS = 14, LINE_LETTERS = 78, HELP_LINES = 3;

    private final GenericDialog dialog;
    private final Map<String, String> values;
    private final Map<String, Supplier<String>> readers = new LinkedHashMap<>();
    private final Panel grid = new Panel(new GridBagLayout());
    private final Label[] helpLines = new Label[HELP_LINES];
    private final StringBuilder helpPage = new StringBuilder("<html><body width=560>");
    private int column, row;

    /** The values are shown at first, and changed by OK. */
    OptionsDialog(String command, String summary, String help, Map<String, String> values) {
        this.values = values;
        dialog = new GenericDialog(command.replace("...", ""));
        dialog.setInsets(5, 10, 0);
        dialog.addMessage(summary);
        for (String paragraph : help.split("\n")) helpPage.append("<p>" + html(paragraph) + "<br>");
    }

    void startColumn() {
        if (row > 0) column++;
        row = 0;
    }

    void addGroup(String heading, List<Option> options) {
        List<Option> shown =
            options.stream().filter(option -> option.isShown).collect(Collectors.toList());
        if (shown.isEmpty()) return;
        Label label = new Label(heading);
        label.setFont(font().deriveFont(Font.BOLD));
        place(label, 0, 2);
        row++;
        int columns = (shown.size() + MOST_ROWS - 1) / MOST_ROWS;
        int rows = (shown.size() + columns - 1) / columns;
        for (int i = 0; i < shown.size(); i++, row++) {
            if (i > 0 && i % rows == 0) {
                startColumn();
                row++;
            }
            addOption(shown.get(i));
        }
    }

    /** False if it was cancelled. The complaint is about the last try, or null. */
    boolean show(String complaint) {
        dialog.addPanel(grid, GridBagConstraints.WEST, new Insets(5, 0, 0, 0));
        Panel help = new Panel(new GridLayout(HELP_LINES, 1));
        for (int i = 0; i < HELP_LINES; i++) help.add(helpLines[i] = new Label());
        help.setForeground(Color.darkGray);
        int letter = dialog.getFontMetrics(font()).stringWidth("the usual mix of letters") / 24 + 1;
        int line = dialog.getFontMetrics(font()).getHeight() + 2;
        help.setPreferredSize(new Dimension(LINE_LETTERS * letter, HELP_LINES * line));
        dialog.addPanel(help, GridBagConstraints.WEST, new Insets(10, 10, 0, 0));
        if (complaint != null) {
            dialog.setInsets(5, 10, 0);
            dialog.addMessage(String.join("\n", wrap(complaint)), font(), Color.red.darker());
        }
        dialog.addHelp(helpPage.toString());
        dialog.showDialog();
        if (dialog.wasCanceled()) return false;
        readers.forEach((name, reader) -> values.put(name, reader.get()));
        return true;
    }

    private Font font() {
        return dialog.getFont() != null ? dialog.getFont()
                                        : new Font(Font.SANS_SERIF, Font.PLAIN, 12);
    }

    private void addOption(Option option) {
        String name = option.name.replace('_', ' '), value = values.get(option.name);
        helpPage.append("<p><b>" + option.name + "</b>: " + html(option.help));
        if (option.kind == Option.Kind.FLAG) {
            Checkbox box = new Checkbox(name, value.equals("true"));
            readers.put(option.name, () -> String.valueOf(box.getState()));
            place(explained(box, option), 1, 1);
            return;
        }
        if (option.kind == Option.Kind.DEVICE) option.among(Devices.choices());
        place(explained(new Label(name + (option.isRequired ? " *" : "")), option), 0, 1);
        place(option.choices.isEmpty() ? textField(option, value) : choice(option, value), 1, 1);
    }

    private Component choice(Option option, String value) {
        Choice choice = new Choice();
        option.choices.forEach(choice::add);
        choice.select(value);
        readers.put(option.name, choice::getSelectedItem);
        return explained(choice, option);
    }

    private Component textField(Option option, String value) {
        TextField field = new TextField(value, FIELD_LETTERS);
        field.setBackground(Color.white);
        readers.put(option.name, () -> field.getText().trim());
        explained(field, option);
        if (option.kind != Option.Kind.FILE) return field;
        Button browse = new Button("...");
        browse.addActionListener(event -> {
            String path = IJ.getFilePath("Choose the " + option.name);
            if (path != null) field.setText(path);
        });
        Panel both = new Panel(new BorderLayout(2, 0));
        both.add(field, BorderLayout.CENTER);
        both.add(browse, BorderLayout.EAST);
        return both;
    }

    private Component explained(Component component, Option option) {
        component.addKeyListener(dialog); // for Enter and Escape
        component.addFocusListener(new FocusAdapter() {
            @Override
            public void focusGained(FocusEvent event) {
                explain(option);
            }
        });
        component.addMouseListener(new MouseAdapter() {
            @Override
            public void mouseEntered(MouseEvent event) {
                explain(option);
            }
        });
        return component;
    }

    private void explain(Option option) {
        List<String> lines = wrap(option.help + (option.isRequired ? ". Required" : ""));
        for (int i = 0; i < HELP_LINES; i++)
            helpLines[i].setText(i < lines.size() ? lines.get(i) : "");
    }

    private void place(Component component, int offset, int span) {
        GridBagConstraints cell = new GridBagConstraints();
        cell.gridx = 2 * column + offset;
        cell.gridy = row;
        cell.gridwidth = span;
        cell.fill = GridBagConstraints.HORIZONTAL;
        cell.insets = offset == 0 ? new Insets(2, 10, 2, 0) : new Insets(2, 0, 2, 14);
        grid.add(component, cell);
    }

    private static List<String> wrap(String text) {
        List<String> lines = new ArrayList<>();
        String line = "";
        for (String word : text.split("\\s+")) {
            if (!line.isEmpty() && line.length() + word.length() >= LINE_LETTERS) {
                lines.add(line);
                line = "";
            }
            line += line.isEmpty() ? word : " " + word;
        }
        lines.add(line);
        return lines;
    }

    private static String html(String text) {
        return text.replace("&", "&amp;").replace("<", "&lt;");
    }
}
