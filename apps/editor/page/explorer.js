// A table in all its views at once. They share one selection and one colouring.
import { adopt, chosen, onChoice } from "./chosen.js";
import { Closeup } from "./closeup.js";
import { colouringOf } from "./colours.js";
import { numericNames } from "./columns.js";
import { button, html, icon } from "./elements.js";
import { freeName, member, newNode, setParameter } from "./graph.js";
import { hasPositions } from "./particles.js";
import { Plot, usualSettings } from "./plot.js";
import { shortSource } from "./ports.js";
import { stateOf } from "./preview.js";
import { Sheet } from "./sheet.js";
import { edit, shown } from "./store.js";
import { axesOf, Volume } from "./volume.js";

/** The room that a card takes on the board. */
const CARD = [260, 280];

export class Explorer {
  /**
   * @param {HTMLElement} picture the pane of the image, which the viewer fills
   * @param {() => void} changed is called when images are due
   * @param {(node: string) => void} open shows another node
   */
  constructor(picture, changed, open) {
    /** @type {End} */
    this.output = { node: "", port: "" };
    /** @type {Record<string, string>} what the user has chosen for the plot and the colours */
    this.wishes = {};
    /** @type {Set<string>} the panes that the user has closed */
    this.closed = new Set();
    this.colouring = colouringOf(chosen.table, "");
    this.sheet = new Sheet();
    this.volume = new Volume();
    this.plot = new Plot((name, value) => this.wish(name, value));
    this.closeup = new Closeup(changed);
    this.keep = button("Keep this plot as a node", () => open(this.addPlot()), icon("add"));
    this.plot.tools.append(this.keep);
    /** @type {Record<string, HTMLElement>} */
    this.panes = {
      picture,
      "3D": this.volume.element,
      table: this.sheet.element,
      plot: this.plot.element,
      particle: this.closeup.element,
    };
    this.switches = Object.keys(this.panes).map((name) => {
      const flip = () => (this.closed.delete(name) || this.closed.add(name), changed());
      return button(`Show or hide the ${name}`, flip, name);
    });
    this.colours = html("select", { title: "The column that gives the colours" });
    this.colours.addEventListener("change", () => {
      this.wish("colour", this.colours.value);
      changed();
    });
    this.tools = html("span", { class: "tabs" }, this.colours, ...this.switches);
    const rows = [
      html("div", {}, picture, this.volume.element),
      html("div", {}, this.sheet.element, this.plot.element),
    ];
    this.element = html("div", { class: "panes" }, html("div", {}, ...rows), this.closeup.element);
    onChoice(changed);
  }

  /** @param {End} output comes into view */
  start(output) {
    if (output.node !== this.output.node) this.wishes = {};
    this.output = output;
  }

  isOfPlot() {
    const node = member(shown().nodes, this.output.node);
    return Boolean(node && node.type === "plot");
  }

  /** Those of a node plot are its parameters. */
  settings() {
    const names = numericNames(chosen.table);
    const state = this.isOfPlot() ? stateOf(this.output.node) : undefined;
    const settings = { ...usualSettings(chosen.table), colour: "" };
    if (hasPositions(chosen.table) && !(state && state.values && state.values.kind !== "histogram"))
      settings.colour = "z_um";
    for (const [name, value] of Object.entries({ ...this.wishes, ...(state && state.values) })) {
      const column = names.find((each) => each.toLowerCase() === `${value}`.toLowerCase());
      if (name === "kind" || name === "bin") settings[name] = `${value}`.toLowerCase();
      else if (column || value === "") Object.assign(settings, { [name]: column || "" });
    }
    return settings;
  }

  /**
   * @param {string} name
   * @param {string} value
   */
  wish(name, value) {
    const { node } = this.output;
    if (this.isOfPlot() && !(name === "colour" && this.settings().kind === "histogram"))
      return edit((flow) => setParameter(flow.nodes[node], name, value || undefined));
    this.wishes[name] = value;
    this.restyle();
  }

  /** Gives the new node's name. */
  addPlot() {
    const { kind, x, y, colour } = this.settings();
    const name = freeName("plot", Object.keys(shown().nodes));
    const places = Object.values(shown().nodes).map((node) => node.at || [0, 0]);
    const [left, top] = shown().nodes[this.output.node].at || [0, 0];
    /** @type {Point} */
    const at = [left + CARD[0], top];
    while (places.some((place) => place.every((own, i) => Math.abs(own - at[i]) < CARD[i] - 20)))
      at[1] += CARD[1];
    const more = kind === "histogram" ? {} : { y, ...(colour ? { colour } : {}) };
    const parameters = /** @type {Record<string, Value>} */ ({ kind, x, ...more });
    const inputs = { table: shortSource(this.output) };
    edit((flow) => (flow.nodes[name] = { ...newNode("plot", at), inputs, parameters }));
    return name;
  }

  restyle() {
    const { table } = chosen;
    const settings = this.settings();
    const names = ["", ...numericNames(table)];
    this.colouring = colouringOf(table, settings.colour);
    if (`${names}` !== `${[...this.colours.options].map((option) => option.value)}`)
      this.colours.replaceChildren(
        ...names.map((name) => new Option(name ? `colour: ${name}` : "one colour", name)),
      );
    this.colours.value = this.colouring.name;
    this.keep.hidden = this.isOfPlot();
    this.volume.show(table, this.colouring);
    this.plot.show(settings, this.colouring);
  }

  /**
   * @param {Table} table
   * @param {number} total the rows of the result
   */
  show(table, total) {
    adopt(table);
    this.sheet.show(total);
    this.sheet.reveal();
    this.restyle();
  }

  /**
   * Shows the panes that have something to show, and that the user has not closed.
   * @param {boolean} hasTable
   * @param {boolean} hasPicture
   */
  arrange(hasTable, hasPicture) {
    const { table } = chosen;
    const plots = numericNames(table).length > 0;
    const possible = hasTable
      ? [hasPicture, Boolean(axesOf(table)), true, plots, hasPositions(table)]
      : [hasPicture];
    Object.entries(this.panes).forEach(([name, pane], i) => {
      pane.hidden = !possible[i] || (hasTable && this.closed.has(name));
      this.switches[i].hidden = !possible[i];
      this.switches[i].setAttribute("aria-pressed", `${!pane.hidden}`);
    });
    this.tools.hidden = !hasTable;
    this.element.hidden = !hasTable && !hasPicture;
  }
}
