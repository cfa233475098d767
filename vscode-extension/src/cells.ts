import * as vscode from "vscode";
import { type Cell, plain, type Server, type Target } from "./server";

/** An image or a profile that a file is part of. */
export interface Subject {
  root: string;
  name: string;
  cells: number;
  chosen: Cell | null;
  /** The chosen cell without the axes on which all cells agree. */
  chosenInShort?: Cell | null;
  next: { axis: string; values: { value: string; cells: number }[] } | null;
}

export function activeUri(): string {
  return vscode.window.activeTextEditor?.document.uri.toString() ?? "";
}

export function describe(cell: Cell): string {
  return plain(
    Object.entries(cell)
      .map(([axis, value]) => `${axis}=${value}`)
      .join(", "),
  );
}

export async function pickSubject(server: Server, uri: string): Promise<Subject | undefined> {
  const subjects = await server.command<Subject[]>("cells", { uri });
  if (subjects.length === 0) {
    throw new Error("Open a file of a tailor image or a heretic profile first.");
  }
  const items = subjects.map((subject) => ({ label: plain(subject.name), subject }));
  if (items.length === 1) {
    return subjects[0];
  }
  return (await vscode.window.showQuickPick(items, { title: "This file is part of" }))?.subject;
}

export function requireSeveralCells(subject: Subject): void {
  if (!subject.next) {
    throw new Error(`${subject.name} has only one merged result.`);
  }
}

/** Asks one axis at a time. With `anyCell`, the first list also offers to choose none, which gives `{}`. */
export async function pickCell(
  server: Server,
  uri: string,
  subject: Subject,
  title: string,
  anyCell = false,
): Promise<Cell | undefined> {
  const cell: Cell = {};
  let next = subject.next;
  while (next) {
    const { axis, values } = next;
    const items: (vscode.QuickPickItem & { value?: string })[] = values.map(({ value, cells }) => ({
      value,
      label: plain(value),
      description: [cells > 1 && `${cells.toLocaleString()} cells`, subject.chosen?.[axis] === value && "current"]
        .filter(Boolean)
        .join(" · "),
    }));
    if (anyCell && subject.chosen && Object.keys(cell).length === 0) {
      items.push({ label: "$(clear-all) All cells", description: "choose none" });
    }
    const heading = [title, describe(cell)].filter(Boolean).join(": ");
    const picked = await vscode.window.showQuickPick(items, { title: heading, placeHolder: axis });
    if (picked?.value === undefined) {
      return picked && {};
    }
    cell[axis] = picked.value;
    const target: Target = { uri, root: subject.root, cell };
    next = (await server.command<Subject[]>("cells", target))[0]?.next ?? null;
  }
  return cell;
}

export async function chooseCell(server: Server): Promise<void> {
  const uri = activeUri();
  const subject = await pickSubject(server, uri);
  if (!subject) {
    return;
  }
  requireSeveralCells(subject);
  const cell = await pickCell(server, uri, subject, "Choose a cell", true);
  if (cell) {
    await server.command("chooseCell", { uri, root: subject.root, cell });
  }
}

/** Shows the chosen cell of the active file, and tells the menus whether that file is one of ours. */
export function showStatus(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("mergeLs.cell", vscode.StatusBarAlignment.Right, 100);
  item.name = "merge-ls cell";
  item.command = "mergeLs.chooseCell";
  item.tooltip = "merge-ls: choose the cell for the preview and the hints";
  let timer: NodeJS.Timeout | undefined;

  async function update(): Promise<void> {
    const uri = activeUri();
    const subjects = server.running && uri ? await server.command<Subject[]>("cells", { uri }).catch(() => []) : [];
    if (uri !== activeUri()) {
      return;
    }
    await vscode.commands.executeCommand("setContext", "mergeLs.active", subjects.length > 0);
    const hasSeveralCells = subjects.some(({ cells }) => cells > 1);
    await vscode.commands.executeCommand("setContext", "mergeLs.severalCells", hasSeveralCells);
    const subject = subjects.find(({ chosen }) => chosen) ?? subjects[0];
    if (subject && subject.cells > 1) {
      // An installed server may be older than this extension.
      const chosen = subject.chosenInShort ?? subject.chosen;
      item.text = `$(layers) ${chosen ? describe(chosen) : `all ${subject.cells.toLocaleString()} cells`}`;
      item.show();
    } else {
      item.hide();
    }
  }

  function soon(): void {
    clearTimeout(timer);
    timer = setTimeout(() => void update(), 100);
  }

  return vscode.Disposable.from(item, server.onDidChange(soon), vscode.window.onDidChangeActiveTextEditor(soon), {
    dispose: () => clearTimeout(timer),
  });
}
