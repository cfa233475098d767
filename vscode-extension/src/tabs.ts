/** Where previews, reports and the matrix view stand among the editor's tabs. */

import * as vscode from "vscode";
import { isPreview } from "./documents";
import { SCHEME } from "./server";

export interface TextTab {
  tab: vscode.Tab;
  uri: vscode.Uri;
}

/** Leaves out the diff view, in which two cells are compared. */
function textTabs(): TextTab[] {
  return vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .flatMap((tab) => (tab.input instanceof vscode.TabInputText ? [{ tab, uri: tab.input.uri }] : []));
}

function tabsOf(uri: vscode.Uri): vscode.Tab[] {
  return textTabs()
    .filter((found) => found.uri.toString() === uri.toString())
    .map(({ tab }) => tab);
}

/** The preview that follows the file in hand. */
export function followingTab(): TextTab | undefined {
  const previews = textTabs().filter(({ uri }) => isPreview(uri));
  return previews.find(({ tab }) => tab.isActive) ?? previews[0];
}

/** Returns the group that has a preview or a report already. */
function ourColumn(): vscode.ViewColumn | undefined {
  return textTabs().find(({ uri }) => uri.scheme === SCHEME)?.tab.group.viewColumn;
}

const shownBeside = new vscode.EventEmitter<vscode.ViewColumn | undefined>();
/** Tells in which group a preview or a report was opened, where it may have covered something. */
export const onDidShowBeside = shownBeside.event;

export async function showBeside(address: vscode.Uri): Promise<void> {
  const options = { viewColumn: ourColumn() ?? vscode.ViewColumn.Beside, preserveFocus: true, preview: false };
  shownBeside.fire((await vscode.window.showTextDocument(address, options)).viewColumn);
}

interface Layout {
  orientation?: 0 | 1; // Groups stand in a row at 0, and in a column at 1.
  groups?: Layout[];
  size?: number;
}

/** Adds a group of full width below all others. A third group in a row would be too narrow for a table. */
export async function columnBelow(): Promise<vscode.ViewColumn> {
  const column = vscode.window.tabGroups.all.length + 1;
  const { orientation, groups = [] } = await vscode.commands.executeCommand<Layout>("vscode.getEditorLayout");
  const rows = orientation === 1 ? groups.map((row) => ({ groups: row.groups })) : [{ groups }];
  await vscode.commands.executeCommand("vscode.setEditorLayout", { orientation: 1, groups: [...rows, {}] });
  return column;
}

export async function columnForMatrix(): Promise<vscode.ViewColumn> {
  return ourColumn() ? columnBelow() : vscode.ViewColumn.Beside;
}

/** Shows the address in the tab's place, scrolled as far as that was. */
export async function replaceTab(old: TextTab, address: vscode.Uri): Promise<void> {
  const isSame = old.uri.toString() === address.toString();
  if (isSame && old.tab.isActive) {
    return;
  }
  const before = vscode.window.visibleTextEditors.find(
    ({ document }) => document.uri.toString() === old.uri.toString(),
  );
  const top = before?.visibleRanges[0];
  const options = { viewColumn: old.tab.group.viewColumn, preserveFocus: true, preview: false };
  const editor = await vscode.window.showTextDocument(address, options);
  if (isSame) {
    return;
  }
  if (top) {
    editor.revealRange(top, vscode.TextEditorRevealType.AtTop);
  }
  await vscode.window.tabGroups.close(tabsOf(old.uri), true);
}

/**
 * VS Code opens what F12 or a link leads to in the group that it came from, which would cover the preview with a
 * second copy of the file. Such a file is moved to where it is open already, or else to another group.
 */
export function keepPreviewsInSight(): vscode.Disposable {
  let preview: { column: vscode.ViewColumn; neighbours: string[] } | undefined;

  function note(editor: vscode.TextEditor | undefined): void {
    preview = undefined;
    if (editor?.document.uri.scheme === SCHEME && editor.viewColumn) {
      const beside = textTabs().filter(({ tab }) => tab.group.viewColumn === editor.viewColumn);
      preview = { column: editor.viewColumn, neighbours: beside.map(({ uri }) => uri.toString()) };
    }
  }

  function coversPreview({ document: { uri }, viewColumn }: vscode.TextEditor): boolean {
    if (!preview || uri.scheme === SCHEME) {
      return false;
    }
    return viewColumn === preview.column && !preview.neighbours.includes(uri.toString());
  }

  function moveAway({ document, viewColumn }: vscode.TextEditor): void {
    const groups = [...tabsOf(document.uri).map((tab) => tab.group), ...vscode.window.tabGroups.all];
    const other = groups.find((group) => group.viewColumn !== viewColumn);
    if (other) {
      void vscode.commands.executeCommand("moveActiveEditor", { to: "position", by: "group", value: other.viewColumn });
    }
  }

  note(vscode.window.activeTextEditor);
  return vscode.window.onDidChangeActiveTextEditor((editor) => {
    // Between two editors there is a moment with none.
    if (!editor) {
      return;
    }
    if (coversPreview(editor)) {
      moveAway(editor);
    }
    note(editor);
  });
}
