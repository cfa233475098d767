/** The matrix view's page: filters on top, then the diagnostics, the table, and a line about the value in focus. */

import { type FromPage, isPageState, type Matrix, type Origin, type PageState, type ToPage } from "../src/matrixData";
import { counted, element } from "./dom";
import { DiagnosticList } from "./diagnostics";
import { Filters } from "./filters";
import { Grid } from "./grid";

declare function acquireVsCodeApi(): {
  postMessage(message: FromPage): void;
  getState(): unknown;
  setState(state: PageState): void;
};

const editor = acquireVsCodeApi();
const open = (origin: Origin): void => editor.postMessage({ kind: "open", origin });

const summary = element("p", { class: "summary", role: "status" }, "Merging…");
let root = "";
const filters = new Filters((filter) => {
  if (root) {
    editor.setState({ version: 1, root, filter });
    editor.postMessage({ kind: "filter", filter });
  }
});
const diagnostics = new DiagnosticList(open);
const grid = new Grid(open);
document.body.append(
  element("header", {}, filters.element, summary, diagnostics.element),
  grid.element,
  grid.legend,
  grid.footer,
);

function summarise(matrix: Matrix): string {
  const { cellCount, shownCount, columns, rows, moreRows } = matrix;
  const all = counted(cellCount, "cell");
  const cells = shownCount === cellCount ? all : `${shownCount.toLocaleString("en")} of ${all}`;
  if (shownCount === 0) {
    return "No cell has all of these values.";
  }
  const { sought } = filters;
  if (rows.length === 0 && sought) {
    return `No key or value has “${sought}”, in ${shownCount === cellCount ? `any of the ${all}` : cells}.`;
  }
  if (rows.length === 0) {
    return shownCount === 1 ? `${cells}: there is nothing to compare it with.` : `${cells}, all alike.`;
  }
  const count = rows.length + moreRows;
  const sentences = [
    sought
      ? `${counted(count, "row")} with “${sought}”, among ${cells}.`
      : `${counted(count, "difference")} among ${cells}.`,
  ];
  if (columns.length === 0) {
    sentences.push("There are too many groups for columns, so each row lists its own. Filter to get columns.");
  }
  if (moreRows > 0) {
    sentences.push(`The first ${rows.length} are shown; filter to see the others.`);
  }
  return sentences.join(" ");
}

window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => {
  if (data.kind === "start") {
    root = data.root;
    if (data.key === undefined) {
      filters.report();
    } else {
      filters.setKey(data.key);
    }
    return;
  }
  if (data.kind === "key") {
    filters.setKey(data.key);
    return;
  }
  // What was drawn last stays, faded, so that a restart of the server loses nobody's place.
  document.body.classList.toggle("stale", data.kind === "failure");
  if (data.kind === "failure") {
    summary.textContent = data.message;
    return;
  }
  summary.textContent = summarise(data.matrix);
  filters.setAxes(data.matrix.axes);
  diagnostics.draw(data.matrix.diagnostics);
  grid.draw(data.matrix);
});

document.addEventListener("keydown", (event) => {
  const isInSearch = event.target === filters.search;
  if (event.key === "/" && !isInSearch) {
    filters.search.focus();
    event.preventDefault();
  } else if (isInSearch && (event.key === "ArrowDown" || event.key === "Enter")) {
    grid.focus();
    event.preventDefault();
  }
});

const stored = editor.getState();
if (isPageState(stored)) {
  filters.restore(stored.filter);
} else {
  filters.search.focus();
}
editor.postMessage({ kind: "ready" });
