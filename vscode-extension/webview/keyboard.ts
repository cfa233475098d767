/** Moves through the table by keyboard. Just one of its cells takes part in the order of the Tab key. */

const PAGE = 10;

export class Cursor {
  private rowId = "";
  private column = 0;

  constructor(private readonly table: HTMLElement) {
    table.addEventListener("focusin", ({ target }) => this.note(target as HTMLElement));
    table.addEventListener("keydown", (event) => {
      if (!event.altKey && this.press(event.key, event.ctrlKey || event.metaKey)) {
        event.preventDefault();
      }
    });
  }

  focus(): void {
    this.cell()?.focus();
  }

  /** Stays on the same row and column while the table is drawn anew. */
  keepDuring(redraw: () => void): void {
    const hadFocus = document.hasFocus() && this.table.contains(document.activeElement);
    redraw();
    const cell = this.cell();
    cell?.setAttribute("tabindex", "0");
    if (hadFocus) {
      cell?.focus({ preventScroll: true });
    }
  }

  private rows(): HTMLElement[] {
    return [...this.table.querySelectorAll<HTMLElement>("[data-id]")];
  }

  private cell(): HTMLElement | undefined {
    const rows = this.rows();
    return cellIn(rows.find((row) => row.dataset.id === this.rowId) ?? rows[0], this.column);
  }

  private note(cell: HTMLElement): void {
    this.table.querySelector("[tabindex='0']")?.setAttribute("tabindex", "-1");
    cell.setAttribute("tabindex", "0");
    const row = cell.parentElement;
    this.rowId = row?.dataset.id ?? "";
    // A section has one cell. Passing over it keeps the column.
    if (row && row.children.length > 1) {
      this.column = [...row.children].indexOf(cell);
    }
  }

  /** Says whether the key is one of ours. */
  private press(key: string, withControl: boolean): boolean {
    const rows = this.rows();
    const index = rows.findIndex((row) => row.dataset.id === this.rowId);
    const expanded = rows[index]?.getAttribute("aria-expanded");
    const folds = (key === "ArrowLeft" && expanded === "true") || (key === "ArrowRight" && expanded === "false");
    if (key === "Enter" || key === " " || folds) {
      this.cell()?.click();
      return true;
    }
    const column = Math.min(this.column, (rows[index]?.children.length ?? 1) - 1);
    const targets: Record<string, [number, number]> = {
      ArrowUp: [index - 1, this.column],
      ArrowDown: [index + 1, this.column],
      PageUp: [index - PAGE, this.column],
      PageDown: [index + PAGE, this.column],
      ArrowLeft: [index, column - 1],
      ArrowRight: [index, column + 1],
      Home: withControl ? [0, this.column] : [index, 0],
      End: withControl ? [Infinity, this.column] : [index, Infinity],
    };
    const target = targets[key];
    if (target) {
      cellIn(rows[within(target[0], rows.length)], target[1])?.focus();
    }
    return target !== undefined;
  }
}

function within(index: number, length: number): number {
  return Math.max(0, Math.min(index, length - 1));
}

function cellIn(row: HTMLElement | undefined, column: number): HTMLElement | undefined {
  return row?.children[within(column, row.children.length)] as HTMLElement | undefined;
}
