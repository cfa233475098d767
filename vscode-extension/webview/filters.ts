/** The search box, a menu of values for each axis, and the key that a hover has narrowed the view to. */

import type { Axis, Filter } from "../src/matrixData";
import { element } from "./dom";

const MOST_NAMED = 2;

export class Filters {
  readonly search = element("input", {
    type: "search",
    placeholder: "Who has this key or value?",
    "aria-label": "Filter",
  });
  private readonly menus = element("span", { class: "menus" });
  private readonly keyButton = element("button", { class: "key", title: "Show all keys", hidden: "" });
  readonly element = element("div", { class: "filters" }, this.search, this.menus, this.keyButton);
  private key = "";
  /**
   * The ticked values of each axis. With none ticked, all count. A value that the matrix has lost is kept, but is
   * ignored here and by the server, so that it counts again once an edit is undone.
   */
  private ticked = new Map<string, string[]>();
  private drawnAxes = "";

  constructor(private readonly onChange: (filter: Filter) => void) {
    this.search.addEventListener("input", () => this.report());
    this.keyButton.addEventListener("click", () => {
      this.setKey("");
      this.search.focus();
    });
    for (const event of ["pointerdown", "focusin"]) {
      document.addEventListener(event, ({ target }) => this.closeMenusBut(target as Node));
    }
  }

  /** What the rows were searched for, if anything. */
  get sought(): string {
    return this.search.value.trim() || this.key;
  }

  restore({ text, key, axes }: Filter): void {
    this.search.value = text;
    this.ticked = new Map(Object.entries(axes));
    this.showKey(key);
  }

  private showKey(key: string): void {
    this.key = key;
    this.keyButton.hidden = key === "";
    this.keyButton.textContent = `${key} ✕`;
  }

  setKey(key: string): void {
    this.showKey(key);
    if (key) {
      this.search.value = "";
    }
    this.report();
  }

  /** Menus are drawn again only when the matrix itself has changed, so that an open one stays open. */
  setAxes(axes: Axis[]): void {
    const spelt = JSON.stringify(axes);
    if (spelt === this.drawnAxes) {
      return;
    }
    this.drawnAxes = spelt;
    this.menus.replaceChildren(...axes.map((axis) => this.menu(axis)));
  }

  report(): void {
    this.onChange({ text: this.search.value, key: this.key, axes: Object.fromEntries(this.ticked) });
  }

  private menu({ name, values }: Axis): HTMLElement {
    const heading = element("summary");
    const boxes = values.map((value) => element("input", { type: "checkbox", value }));
    const list = element("div", { role: "group", "aria-label": name });
    for (const box of boxes) {
      box.checked = this.ticked.get(name)?.includes(box.value) ?? false;
      list.append(element("label", {}, box, box.value));
    }
    const menu = element("details", { class: "menu" }, heading, list);

    const label = (): void => {
      const ticked = values.filter((value) => this.ticked.get(name)?.includes(value));
      const named = ticked.length > MOST_NAMED ? `${ticked.length} of ${values.length}` : ticked.join(", ");
      heading.textContent = `${name}: ${named || "all"}`;
      menu.classList.toggle("active", ticked.length > 0);
    };
    label();
    menu.addEventListener("change", () => {
      const ticked = boxes.filter((box) => box.checked).map((box) => box.value);
      this.ticked.set(name, ticked);
      label();
      this.report();
    });
    menu.addEventListener("keydown", (event) => {
      if (event.key === "Escape") {
        menu.open = false;
        heading.focus();
      } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
        menu.open = true;
        const at = boxes.findIndex((box) => box === event.target);
        boxes[event.key === "ArrowDown" ? at + 1 : at - 1]?.focus();
        event.preventDefault();
      }
    });
    return menu;
  }

  private closeMenusBut(target: Node): void {
    for (const menu of this.menus.querySelectorAll("details")) {
      menu.open &&= menu.contains(target);
    }
  }
}
