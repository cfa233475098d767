/** Where previews stand among the editor's tabs. */

import * as vscode from "vscode";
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
  const previews = textTabs().filter(({ uri }) => uri.scheme === SCHEME && uri.query);
  return previews.find(({ tab }) => tab.isActive) ?? previews[0];
}

/** The group that has a document of ours already, or else the next one. */
export function columnBeside(): vscode.ViewColumn {
  const ours = textTabs().find(({ uri }) => uri.scheme === SCHEME);
  return ours?.tab.group.viewColumn ?? vscode.ViewColumn.Beside;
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
