/** The image's errors and warnings. Not each of them lies in a row that differs, so they have a list of their own. */

import type { Diagnostic, Origin, Severity } from "../src/matrixData";
import { counted, element } from "./dom";

const SIGNS = { error: "✖", warning: "⚠" };

export function sign(severity: Severity): HTMLElement {
  return element("span", { class: `sign ${severity}`, role: "img", "aria-label": severity }, SIGNS[severity]);
}

export class DiagnosticList {
  private readonly heading = element("summary");
  private readonly list = element("ul");
  readonly element = element("details", { class: "diagnostics", hidden: "" }, this.heading, this.list);

  constructor(private readonly open: (origin: Origin) => void) {}

  draw(diagnostics: Diagnostic[]): void {
    this.element.hidden = diagnostics.length === 0;
    this.heading.replaceChildren();
    for (const severity of ["error", "warning"] as const) {
      const count = diagnostics.filter((diagnostic) => diagnostic.severity === severity).length;
      if (count > 0) {
        this.heading.append(sign(severity), `${counted(count, severity)} `);
      }
    }
    this.list.replaceChildren(...diagnostics.map((diagnostic) => this.item(diagnostic)));
  }

  private item({ severity, message, origin }: Diagnostic): HTMLElement {
    const link = element("button", { class: "link" }, origin.label);
    link.addEventListener("click", () => this.open(origin));
    return element("li", {}, sign(severity), link, ` ${message}`);
  }
}
