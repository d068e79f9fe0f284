// The viewer's table. Only the rows in sight are elements, so its length does not matter.
import { choose, chosen, onChoice, toggle } from "./chosen.js";
import { cellAt, rangeOf, textIn } from "./columns.js";
import { around, html } from "./elements.js";
import { counted } from "./format.js";
import { onceAFrame, saveButton, savePicture } from "./pane.js";

/** This agrees with viewer.css. */
const ROW_HEIGHT = 22;

/**
 * Empty cells come last either way, and equal ones keep their order.
 * @param {number} count
 * @param {Column | undefined} column
 * @param {number} sign 1 for rising
 */
function orderOf(count, column, sign) {
  const rows = new Uint32Array(count).map((_, row) => row);
  if (!column) return rows;
  let keys = column.numbers;
  if (column.texts) {
    const { compare } = new Intl.Collator("en", { numeric: true });
    const ranks = new Map([...new Set(column.texts)].sort(compare).map((text, i) => [text, i]));
    keys = Float64Array.from(column.texts, (text) => (text ? Number(ranks.get(text)) : NaN));
  }
  // Sorting bare numbers is several times quicker than sorting rows by a function.
  const signed = keys.map((key) => sign * key + 0);
  const sorted = signed.slice().sort();
  const known = signed.reduce((sum, key) => sum + Number(!Number.isNaN(key)), 0);
  const taken = new Uint32Array(count);
  signed.forEach((key, row) => {
    let [low, high] = [0, known];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (sorted[middle] >= key) high = middle;
      else low = middle + 1;
    }
    rows[low + taken[low]++] = row;
  });
  return rows;
}

/**
 * The longest of a sample of its cells, so that no column moves as the rows in sight change.
 * @param {Column} column
 * @param {number} count
 */
function lettersOf(column, count) {
  const stride = Math.ceil(count / 500);
  const cells = [...rangeOf(column.numbers)].map((end) => textIn(column, end));
  for (let row = 0; row < count; row += stride) cells.push(textIn(column, cellAt(column, row)));
  return Math.max(...cells.map((text) => text.length));
}

export class Sheet {
  constructor() {
    this.order = new Uint32Array(0);
    this.sorting = { name: "", sign: 1 };
    /** Of the result, which may be more than the page holds. */
    this.total = 0;
    this.head = html("tr");
    this.body = html("tbody");
    this.room = html("div", {}, html("table", {}, html("thead", {}, this.head), this.body));
    this.scroller = html("div", { tabindex: 0, "aria-label": "Table" }, this.room);
    this.place = html("output", { class: "tools" });
    const footer = html(
      "footer",
      {},
      this.place,
      saveButton(() => this.save()),
    );
    this.element = html(
      "div",
      { class: "pane sheet", "data-pane": "table" },
      this.scroller,
      footer,
    );
    this.draw = onceAFrame(() => this.fill());
    this.scroller.addEventListener("scroll", this.draw);
    this.scroller.addEventListener("keydown", (event) => this.key(event));
    this.head.addEventListener("click", (event) => this.sort(around(event.target, "th")));
    this.body.addEventListener("pointerdown", (event) => this.press(event));
    new ResizeObserver(this.draw).observe(this.scroller);
    onChoice(() => this.reveal());
  }

  /** @param {number} total */
  show(total) {
    const { count, columns } = chosen.table;
    this.total = total;
    this.room.style.height = `${(count + 1) * ROW_HEIGHT}px`;
    const titles = columns.map((column) => {
      const kind = column.texts ? "string" : "";
      const title = html(
        "th",
        { class: kind, title: "Sort", "data-name": column.name },
        column.name,
      );
      title.style.minWidth = `calc(${lettersOf(column, count)}ch + 14px)`;
      return title;
    });
    this.head.replaceChildren(...titles);
    this.arrange();
  }

  arrange() {
    const { count, columns } = chosen.table;
    const { name, sign } = this.sorting;
    const sorted = columns.find((column) => column.name === name);
    this.order = orderOf(count, sorted, sign);
    for (const title of this.head.cells)
      title.setAttribute(
        "aria-sort",
        title.dataset.name !== name ? "none" : sign > 0 ? "ascending" : "descending",
      );
    this.fill();
  }

  /** @param {HTMLElement | null} title rising, then falling, then as the table came */
  sort(title) {
    if (!title) return;
    const [name, before] = [`${title.dataset.name}`, this.sorting];
    const isAgain = name === before.name;
    this.sorting = { name: isAgain && before.sign < 0 ? "" : name, sign: isAgain ? -1 : 1 };
    this.scroller.scrollTop = 0;
    this.arrange();
  }

  /** The places in the order of the rows in sight. */
  sight() {
    const first = Math.ceil(this.scroller.scrollTop / ROW_HEIGHT);
    return [first, first + Math.floor(this.scroller.clientHeight / ROW_HEIGHT) - 1];
  }

  fill() {
    const { table, flags, count, focus } = chosen;
    const [first, end] = this.sight();
    const lines = [...this.order.subarray(first, end + 1)].map((row) => {
      const cells = table.columns.map((column) =>
        html("td", column.texts ? { class: "string" } : {}, textIn(column, cellAt(column, row))),
      );
      const state = row === focus ? "marked focus" : flags[row] ? "marked" : "";
      return html("tr", { "data-row": row, class: state }, ...cells);
    });
    this.body.replaceChildren(...lines);
    const part =
      table.count < this.total ? `the first ${table.count.toLocaleString("en")} of ` : "";
    const selected = count ? `, ${count.toLocaleString("en")} selected` : "";
    this.place.textContent = part + counted(this.total, "row") + selected;
  }

  /** Scrolls to the inspected row, or the first that is selected, unless one is in sight. */
  reveal() {
    const { flags, focus } = chosen;
    const [first, end] = this.sight();
    /** @param {number} row */
    const isMeant = (row) => (focus < 0 ? flags[row] > 0 : row === focus);
    const place = this.order.subarray(first, end).some(isMeant)
      ? -1
      : this.order.findIndex(isMeant);
    const lead = place === end ? end - first - 1 : place === first - 1 ? 0 : (end - first) >> 1;
    if (place >= 0) this.scroller.scrollTop = (place - lead) * ROW_HEIGHT;
    this.draw();
  }

  /** @param {PointerEvent} event */
  press(event) {
    const line = around(event.target, "tr[data-row]");
    if (!line) return;
    const row = Number(line.dataset.row);
    const [from, to] = [chosen.focus, row].map((each) => this.order.indexOf(each));
    if (event.ctrlKey || event.metaKey) toggle(row);
    else if (!event.shiftKey || from < 0) choose([row]);
    else choose([...this.order.subarray(Math.min(from, to), Math.max(from, to) + 1)], chosen.focus);
  }

  /** @param {KeyboardEvent} event */
  key(event) {
    const move = event.key === "ArrowDown" ? 1 : event.key === "ArrowUp" ? -1 : 0;
    const row = this.order[this.order.indexOf(chosen.focus) + move];
    if (!move || row === undefined) return;
    event.preventDefault();
    choose([row]);
  }

  /** The rows in sight, with all columns. */
  save() {
    const [first, end] = this.sight();
    const rows = [...this.order.subarray(first, end)];
    const columns = chosen.table.columns.map((column) => [
      column.name,
      ...rows.map((row) => textIn(column, cellAt(column, row))),
    ]);
    let width = 8;
    const rights = columns.map(
      (texts) => (width += 16 + 7.3 * Math.min(Math.max(...texts.map((text) => text.length)), 40)),
    );
    const height = (rows.length + 1.5) * ROW_HEIGHT;
    savePicture("table", [width + 16, height], (pen) => {
      pen.fillStyle = "#fff";
      pen.fillRect(0, 0, width + 16, height);
      pen.fillStyle = "#fde9c8";
      rows.forEach((row, i) => {
        if (chosen.flags[row]) pen.fillRect(0, (i + 1) * ROW_HEIGHT, width + 16, ROW_HEIGHT);
      });
      Object.assign(pen, { fillStyle: "#1e1e1e", font: "12px monospace", textAlign: "right" });
      pen.fillRect(8, ROW_HEIGHT, width, 1);
      columns.forEach((texts, i) =>
        texts.forEach((text, line) =>
          pen.fillText(text, rights[i], (line + 0.7) * ROW_HEIGHT, 292),
        ),
      );
    });
  }
}
