// The viewer's table, a page at a time.
import { around, button, html } from "./elements.js";
import { cellText, counted } from "./format.js";

export const PAGE_ROWS = 100;

export class Sheet {
  /**
   * @param {() => void} turned is called when `first` has changed
   * @param {(row: number) => void} chosen
   */
  constructor(turned, chosen) {
    this.first = 0;
    this.marked = -1;
    /** @param {number} rows */
    const turn = (rows) => {
      this.first += rows;
      turned();
    };
    this.table = html("table");
    this.place = html("output");
    this.back = button("Earlier rows", () => turn(-PAGE_ROWS), "‹");
    this.on = button("Later rows", () => turn(PAGE_ROWS), "›");
    const footer = html("footer", {}, this.place, this.back, this.on);
    this.element = html("div", { class: "sheet" }, html("div", {}, this.table), footer);
    this.table.addEventListener("click", (event) => {
      const line = around(event.target, "tr[data-row]");
      if (!line) return;
      this.marked = Number(line.dataset.row);
      for (const each of this.table.rows) each.classList.toggle("marked", each === line);
      chosen(this.marked);
    });
  }

  /** @param {TableResult} page the rows from `first` on */
  show({ columns, rows, count }) {
    const lines = rows.map((cells, i) => {
      const row = this.first + i;
      const made = cells.map((cell) => html("td", { class: typeof cell }, cellText(cell)));
      return html("tr", { "data-row": row, class: row === this.marked ? "marked" : "" }, ...made);
    });
    const titles = columns.map((name, i) =>
      html("th", { class: rows.length ? typeof rows[0][i] : "" }, name),
    );
    this.table.replaceChildren(html("tr", {}, ...titles), ...lines);
    const span = count > PAGE_ROWS ? `${this.first + 1}–${this.first + rows.length} of ` : "";
    this.place.textContent = span + counted(count, "row");
    this.back.disabled = this.first === 0;
    this.on.disabled = this.first + PAGE_ROWS >= count;
  }
}
