/** The matrix view's page: filters on top, then the faults, the table, and a line about the value in focus. */

import type { FromPage, Matrix, Origin, ToPage } from "../src/matrixData";
import { counted, element } from "./dom";
import { Faults } from "./faults";
import { Filters } from "./filters";
import { Grid } from "./grid";

declare function acquireVsCodeApi(): { postMessage(message: FromPage): void };

const editor = acquireVsCodeApi();
const open = (origin: Origin): void => editor.postMessage({ kind: "open", origin });

const summary = element("p", { class: "summary", role: "status" }, "Merging…");
const filters = new Filters((filter) => editor.postMessage({ kind: "filter", filter }));
const faults = new Faults(open);
const grid = new Grid(open);
document.body.append(element("header", {}, filters.element, summary, faults.element), grid.element, grid.footer);

function summarise(matrix: Matrix): string {
  const { cellCount, shownCount, columns, rows, moreRows } = matrix;
  const all = counted(cellCount, "cell");
  const cells = shownCount === cellCount ? all : `${shownCount.toLocaleString("en")} of ${all}`;
  if (shownCount === 0) {
    return "No cell has all of these values.";
  }
  if (shownCount === 1) {
    return `${cells}: there is nothing to compare it with.`;
  }
  if (rows.length === 0) {
    return filters.narrowsRows ? `${cells}. No difference fits the filter.` : `${cells}, all alike.`;
  }
  const sentences = [`${counted(rows.length + moreRows, "difference")} among ${cells}.`];
  if (columns.length === 0) {
    sentences.push("There are too many groups for columns, so each row lists its own. Filter to get columns.");
  }
  if (moreRows > 0) {
    sentences.push(`The first ${rows.length} are shown; filter to see the others.`);
  }
  return sentences.join(" ");
}

window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => {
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
  faults.draw(data.matrix.faults);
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

filters.search.focus();
editor.postMessage({ kind: "ready" });
