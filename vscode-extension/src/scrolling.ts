/** Keeps the preview on the part of the result that the editor beside it shows. */

import * as vscode from "vscode";
import { isPreview } from "./documents";
import type { Server } from "./server";

const SYNC_MS = 60;

export function scrollPreviewWithEditor(server: Server): vscode.Disposable {
  const highlight = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("editor.rangeHighlightBackground"),
  });
  let timer: NodeJS.Timeout | undefined;
  let latestRequest = 0;

  /** Follows the cursor while that is in view, and otherwise the middle of the editor. */
  async function sync(editor: vscode.TextEditor): Promise<void> {
    // The sides of a comparison have no column.
    const preview = vscode.window.visibleTextEditors.find((one) => one.viewColumn && isPreview(one.document.uri));
    const [top, bottom] = [editor.visibleRanges[0]?.start.line, editor.visibleRanges.at(-1)?.end.line];
    if (!preview || top === undefined || bottom === undefined) {
      return;
    }
    const cursor = editor.selection.active.line;
    const isAtCursor = top <= cursor && cursor <= bottom;
    const request = ++latestRequest;
    const line = await server.command<number | null>("locate", {
      uri: editor.document.uri.toString(),
      preview: preview.document.uri.toString(),
      line: isAtCursor ? cursor : Math.floor((top + bottom) / 2),
    });
    if (request !== latestRequest) {
      return;
    }
    const ranges = line === null ? [] : [new vscode.Range(line, 0, line, 0)];
    preview.setDecorations(highlight, isAtCursor ? ranges : []);
    const { InCenter, InCenterIfOutsideViewport } = vscode.TextEditorRevealType;
    ranges.forEach((range) => preview.revealRange(range, isAtCursor ? InCenterIfOutsideViewport : InCenter));
  }

  function syncSoon(editor = vscode.window.activeTextEditor): void {
    if (editor?.document.uri.scheme === "file") {
      clearTimeout(timer);
      timer = setTimeout(() => void sync(editor).catch(() => undefined), SYNC_MS);
    }
  }

  return vscode.Disposable.from(
    highlight,
    vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => syncSoon(textEditor)),
    vscode.window.onDidChangeTextEditorVisibleRanges(({ textEditor }) => syncSoon(textEditor)),
    vscode.window.onDidChangeVisibleTextEditors(() => syncSoon()),
    vscode.workspace.onDidChangeTextDocument(({ document }) => isPreview(document.uri) && syncSoon()),
    { dispose: () => clearTimeout(timer) },
  );
}
