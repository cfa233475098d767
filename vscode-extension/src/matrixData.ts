/** What passes between the server's `merge-ls.matrix`, the extension and the matrix view's page. */

export interface Origin {
  label: string;
  uri: string;
  line: number;
  character: number;
}

export type Severity = "error" | "warning";

export interface Marked {
  severity?: Severity;
  messages?: string[];
}

export interface Column extends Marked {
  cells: string;
  cellCount: number;
}

export interface Value extends Marked {
  cells: string;
  /** All the cells in which the row has this value. */
  equalCells: string;
  label: string;
  whole: string;
  /** The same number for the equal values of a row; null where there is no value. */
  colour: number | null;
  origin: Origin | null;
}

export interface Row {
  section: string;
  name: string;
  path: string;
  values: Value[];
}

export interface Axis {
  name: string;
  values: string[];
}

export interface Diagnostic {
  severity: Severity;
  message: string;
  origin: Origin;
}

export interface Matrix {
  name: string;
  axes: Axis[];
  cellCount: number;
  shownCount: number;
  /** None if there would be too many. Each row then lists its own values. */
  columns: Column[];
  rows: Row[];
  moreRows: number;
  diagnostics: Diagnostic[];
}

export interface Filter {
  text: string;
  key: string;
  axes: Record<string, string[]>;
}

/** What VS Code stores of a page, to restore it after a reload. */
export interface PageState {
  version: 1;
  root: string;
  filter: Filter;
}

export function isPageState(state: unknown): state is PageState {
  return (state as Partial<PageState> | undefined)?.version === 1;
}

export type ToPage =
  | { kind: "start"; root: string; key: string | undefined }
  | { kind: "matrix"; matrix: Matrix }
  | { kind: "failure"; message: string }
  /** Narrows the view to one key, or with "" to none. */
  | { kind: "key"; key: string };

export type FromPage = { kind: "ready" } | { kind: "filter"; filter: Filter } | { kind: "open"; origin: Origin };
