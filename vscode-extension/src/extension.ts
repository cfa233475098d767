import { setTimeout as delay } from "node:timers/promises";
import * as vscode from "vscode";
import { chooseCell, openMainFile } from "./cells";
import { Documents } from "./documents";
import { MatrixViews } from "./matrix";
import { newImage } from "./newImage";
import { Previews } from "./previews";
import { scrollPreviewWithEditor } from "./scrolling";
import { plain, Server, type Target } from "./server";
import { SECTION } from "./settings";
import { Status } from "./status";
import { keepPreviewsInSight } from "./tabs";

const WALKTHROUGH_LOAD_MS = 500;

let server: Server | undefined;

function command<A extends unknown[]>(name: string, run: (...args: A) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(`${SECTION}.${name}`, async (...args: A) => {
    try {
      await run(...args);
    } catch (error) {
      void vscode.window.showWarningMessage(plain(`merge-ls: ${(error as Error).message}`));
    }
  });
}

/** VS Code loads the extensions' walkthroughs only once one is asked for, and shows its own in the meantime. */
async function openWalkthrough(id: string): Promise<void> {
  await vscode.commands.executeCommand("workbench.action.openWalkthrough", id);
  await delay(WALKTHROUGH_LOAD_MS);
  await vscode.commands.executeCommand("workbench.action.openWalkthrough", id);
}

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("merge-ls", { log: true });
  const current = new Server(context, log);
  server = current;
  const documents = new Documents(current);
  const previews = new Previews(current, documents);
  const matrices = new MatrixViews(current, context.extensionUri);
  context.subscriptions.push(
    log,
    current,
    documents,
    previews,
    matrices,
    keepPreviewsInSight(),
    scrollPreviewWithEditor(current),
    new Status(current),
    // A title button passes its file, and then an object of VS Code's own; a code lens passes a target.
    command("openPreview", (file?: vscode.Uri, target?: Target) => previews.open(file, target)),
    // A hover's link passes a key instead.
    command("showMatrix", (file?: vscode.Uri | string, key?: unknown) =>
      matrices.show(file, typeof key === "string" ? key : ""),
    ),
    command("chooseCell", () => chooseCell(current)),
    command("compareCells", (file?: vscode.Uri) => previews.compare(file)),
    command("listDifferences", () => previews.listDifferences()),
    command("diff", () => previews.showChanges()),
    command("newImage", (folder?: unknown) => newImage(context.extensionUri, folder)),
    command("openMainFile", () => openMainFile(current)),
    command("getStarted", () => openWalkthrough(`${context.extension.id}#start`)),
    command("restart", () => current.restart()),
    command("showLog", () => log.show()),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (["python", "serverPath"].some((name) => event.affectsConfiguration(`${SECTION}.${name}`))) {
        void current.restart();
      } else if (event.affectsConfiguration(SECTION)) {
        void current.sendSettings();
      }
    }),
    current.startWhenNeeded(),
  );
}

export function deactivate(): Promise<void> | undefined {
  return server?.stop();
}
