/** Explains the signs of the table. It lists only those that occur. */

import type { Row } from "../src/matrixData";
import { element } from "./dom";

const hasLabel = (pattern: RegExp) => (row: Row) => row.values.some(({ label }) => pattern.test(label));
const hasName = (pattern: RegExp) => (row: Row) => pattern.test(row.name);

const SIGNS: [sign: string, meaning: string, occursIn: (row: Row) => boolean][] = [
  ["✓", "has it", hasLabel(/^✓$/)],
  ["·", "lacks it", hasLabel(/^·$/)],
  ["same colour", "same value", (row) => row.values.some(({ colour }) => colour)],
  ["[=x]", "the list item x", hasName(/\[=/)],
  ["[id=x]", "the item whose id is x", hasName(/\[[^=\]]+=/)],
  ["[0]", "the first item", hasName(/(^|[^\]])\[\d+\]/)],
  ["[=x][1]", "the second x in a list", hasName(/\]\[\d+\]/)],
  ["order 1", "one order of the items; point at it to see them", hasLabel(/^order \d+$/)],
  ["…", "other content", hasLabel(/^…$/)],
];

export function legendOf(rows: Row[]): HTMLElement[] {
  return SIGNS.filter(([, , occursIn]) => rows.some(occursIn)).map(([sign, meaning]) =>
    element("span", {}, element("kbd", {}, sign), ` ${meaning}`),
  );
}
