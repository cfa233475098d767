/** The table: a heading for each group of cells, and the rows, folded by section. */

import type { Column, Marked, Matrix, Origin, Row, Value } from "../src/matrixData";
import { counted, element } from "./dom";
import { sign } from "./diagnostics";
import { Cursor } from "./keyboard";
import { legendOf } from "./legend";

const COLOURS = 6;
const HELP = "Click a value, or press Enter on it, to open its origin.";

export class Grid {
  private readonly table = element("div", { role: "treegrid", "aria-label": "What differs between cells" });
  readonly element = element("main", {}, this.table);
  readonly legend = element("aside", { class: "legend", "aria-label": "Legend" });
  readonly footer = element("footer", {}, HELP);
  private readonly cursor = new Cursor(this.table);
  private readonly folded = new Set<string>();
  private matrix: Matrix | undefined;

  constructor(private readonly open: (origin: Origin) => void) {
    window.addEventListener("resize", () => this.matrix && this.draw(this.matrix));
  }

  focus(): void {
    this.cursor.focus();
  }

  /** Draws columns if they fit without scrolling sideways. Otherwise each row lists its own values. */
  draw(matrix: Matrix): void {
    this.matrix = matrix;
    this.legend.replaceChildren(...legendOf(matrix.rows));
    const { scrollTop } = this.element;
    this.drawTable(matrix.columns, matrix.rows);
    if (matrix.columns.length > 0 && this.element.scrollWidth > this.element.clientWidth + 1) {
      this.drawTable([], matrix.rows.map(withoutRepeats));
    }
    this.element.scrollTop = scrollTop;
  }

  private drawTable(columns: Column[], rows: Row[]): void {
    const lines = columns.length > 0 && rows.length > 0 ? [headings(columns)] : [];
    for (const [section, own] of bySection(rows)) {
      lines.push(this.section(section, own));
      if (!this.folded.has(section)) {
        lines.push(...own.map((row) => this.row(row, columns.length > 0)));
      }
    }
    this.table.className = columns.length > 0 ? "columns" : "lists";
    this.table.style.setProperty("--columns", String(columns.length));
    this.cursor.keepDuring(() => this.table.replaceChildren(...lines));
  }

  private section(section: string, rows: Row[]): HTMLElement {
    const isFolded = this.folded.has(section);
    const title = element("span", {}, `${isFolded ? "▸" : "▾"} ${section} `, element("small", {}, String(rows.length)));
    const severities = rows.flatMap((row) => row.values.map((value) => value.severity));
    const gravest = (["error", "warning"] as const).find((severity) => severities.includes(severity));
    if (gravest) {
      title.append(" ", sign(gravest));
    }
    const cell = element("div", { role: "rowheader", tabindex: "-1" }, title);
    cell.addEventListener("click", () => {
      if (!this.folded.delete(section)) {
        this.folded.add(section);
      }
      if (this.matrix) {
        this.draw(this.matrix);
      }
    });
    const state = { "aria-level": "1", "aria-expanded": String(!isFolded), "data-id": `section ${section}` };
    return element("div", { role: "row", class: "section", ...state }, cell);
  }

  private row(row: Row, hasColumns: boolean): HTMLElement {
    const name = element("div", { role: "rowheader", tabindex: "-1", title: row.path }, rowName(row.name));
    name.addEventListener("focus", () => (this.footer.textContent = row.path));
    const values = row.values.map((value) => this.value(row, value, hasColumns));
    const state = { "aria-level": "2", "data-id": `row ${row.path}` };
    return element("div", { role: "row", class: "row", ...state }, name, ...values);
  }

  private value(row: Row, value: Value, hasColumns: boolean): HTMLElement {
    const { origin, colour } = value;
    const source = origin ? `, from ${origin.label}` : "";
    const place = colour === null ? `not set in ${value.cells}` : `in ${value.cells}${source}`;
    const tooltip = [value.whole, place, ...(value.messages ?? [])].filter(Boolean).join("\n\n");
    const look = colour === null ? "absent" : `colour-${colour % COLOURS}`;
    const cell = element("div", { role: "gridcell", tabindex: "-1", class: look, title: tooltip });
    cell.append(...marks(value), element("span", { class: "label" }, ...breakable(value.label)));
    if (!hasColumns) {
      cell.append(element("small", {}, value.cells));
    }
    if (value.severity) {
      cell.classList.add(value.severity);
    }
    if (origin) {
      cell.addEventListener("click", () => this.open(origin));
    }
    cell.addEventListener("focus", () => {
      this.footer.textContent = [`${row.path} ${place}`, ...(value.messages ?? [])].join(". ");
    });
    return cell;
  }
}

/** Keeps one box for each value of a row, with all of its cells. The cells that lack the key come last. */
function withoutRepeats(row: Row): Row {
  const byColour = new Map<number, Value>();
  for (const value of row.values) {
    const colour = value.colour ?? Infinity;
    if (!byColour.has(colour) || value.severity) {
      byColour.set(colour, { ...value, cells: value.equalCells });
    }
  }
  return { ...row, values: [...byColour].sort(([a], [b]) => a - b).map(([, value]) => value) };
}

function bySection(rows: Row[]): Map<string, Row[]> {
  const sections = new Map<string, Row[]>();
  for (const row of rows) {
    sections.set(row.section, [...(sections.get(row.section) ?? []), row]);
  }
  return sections;
}

/** Many rows in a run are items of one list. All but the item's name is faint, so that the names can be read down. */
function rowName(name: string): HTMLElement {
  const [, before, item] = /^([^=]*=)([^\]]*)\]$/.exec(name) ?? [];
  if (before === undefined || item === undefined) {
    return element("span", {}, name);
  }
  const faint = (text: string): HTMLElement => element("span", { class: "faint" }, text);
  return element("span", {}, faint(before), element("span", { class: "item" }, item, faint("]")));
}

/** In a narrow column, a path should wrap after a slash and not inside a word. */
function breakable(text: string): (string | HTMLElement)[] {
  return text.split(/(?<=\/)/).flatMap((part) => [part, element("wbr")]);
}

function marks({ severity }: Marked): HTMLElement[] {
  return severity ? [sign(severity)] : [];
}

function headings(columns: Column[]): HTMLElement {
  const corner = element("div", { role: "columnheader", class: "corner" }, "Key");
  return element("div", { role: "row", class: "headings" }, corner, ...columns.map(heading));
}

function heading(column: Column): HTMLElement {
  const title = [column.cells, ...(column.messages ?? [])].join("\n\n");
  // A line for each condition, with the axis faint, so that the values can be read across.
  const conditions = column.cells.split(/, | (?=or )/).map((condition) => {
    const axisEnd = condition.indexOf("=") + 1;
    return element("div", {}, element("small", {}, condition.slice(0, axisEnd)), condition.slice(axisEnd));
  });
  const count = element("div", {}, ...marks(column), element("small", {}, counted(column.cellCount, "cell")));
  const last = column.cellCount > 1 || column.severity ? [count] : [];
  return element("div", { role: "columnheader", title }, ...conditions, ...last);
}
