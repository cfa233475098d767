import * as vscode from "vscode";
import { type Cell, plain, type Server, type Target } from "./server";

/** An image, a plain config, a profile or a Compose project. */
export interface Subject {
  root: string;
  name: string;
  /** The file that the command was run from, or else the subject's main file. */
  uri: string;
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

/** Asks which subject is meant, unless there is just one. */
async function pickAmong(subjects: Subject[], title: string): Promise<Subject | undefined> {
  if (subjects.length === 0) {
    throw new Error("No image, config, profile or Compose project was found. To start one, run New tailor Image.");
  }
  const items = subjects.map((subject) => ({
    label: plain(subject.name),
    description: plain(vscode.workspace.asRelativePath(vscode.Uri.parse(subject.uri))),
    subject,
  }));
  return items.length === 1 ? subjects[0] : (await vscode.window.showQuickPick(items, { title }))?.subject;
}

export async function openMainFile(server: Server): Promise<Subject | undefined> {
  const subject = await pickAmong(await server.command<Subject[]>("roots"), "Open");
  if (subject) {
    await vscode.window.showTextDocument(vscode.Uri.parse(subject.uri), { viewColumn: vscode.ViewColumn.One });
  }
  return subject;
}

/** Finds what a file is part of. From anywhere else, such as the walkthrough, it opens one of the workspace's. */
export async function pickSubject(server: Server, uri = activeUri()): Promise<Subject | undefined> {
  const subjects = uri ? await server.command<Subject[]>("cells", { uri }) : [];
  if (subjects.length === 0) {
    return openMainFile(server);
  }
  return pickAmong(
    subjects.map((subject) => ({ ...subject, uri })),
    "This file is part of",
  );
}

export function requireSeveralCells(subject: Subject): void {
  if (!subject.next) {
    throw new Error(`${subject.name} has only one merged result.`);
  }
}

/** Asks one axis at a time. With `anyCell`, the first list also offers to choose none, which gives `{}`. */
export async function pickCell(
  server: Server,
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
    const target: Target = { uri: subject.uri, root: subject.root, cell };
    next = (await server.command<Subject[]>("cells", target))[0]?.next ?? null;
  }
  return cell;
}

export async function chooseCell(server: Server): Promise<void> {
  const subject = await pickSubject(server);
  if (!subject) {
    return;
  }
  requireSeveralCells(subject);
  const cell = await pickCell(server, subject, "Choose a cell", true);
  if (cell) {
    await server.command("chooseCell", { uri: subject.uri, root: subject.root, cell });
  }
}
