/** The matrix view's panels: one for each image, kept current with every edit. `webview/` draws them. */

import * as vscode from "vscode";
import { pickSubject, requireSeveralCells } from "./cells";
import { type Filter, type FromPage, isPageState, type Matrix, type Origin, type ToPage } from "./matrixData";
import type { Server } from "./server";
import { columnBelow, columnForMatrix, onDidShowBeside } from "./tabs";

const VIEW_TYPE = "mergeLs.matrix";
const REFRESH_MS = 100;

export class MatrixViews implements vscode.WebviewPanelSerializer, vscode.Disposable {
  private readonly views = new Map<string, MatrixView>();
  private readonly subscriptions = vscode.Disposable.from(
    vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, this),
    onDidShowBeside((column) => void this.moveOutOf(column)),
  );

  constructor(
    private readonly server: Server,
    private readonly extension: vscode.Uri,
  ) {}

  async show(file?: vscode.Uri | string, key = ""): Promise<void> {
    const subject = await pickSubject(this.server, file?.toString());
    if (!subject) {
      return;
    }
    requireSeveralCells(subject);
    const known = this.views.get(subject.root);
    if (known) {
      known.reveal(key);
      return;
    }
    const column = [...this.views.values()][0]?.panel.viewColumn ?? (await columnForMatrix());
    // The scroll position and the cursor live in the page.
    const options = { retainContextWhenHidden: true };
    this.adopt(
      vscode.window.createWebviewPanel(VIEW_TYPE, `${subject.name} matrix`, column, options),
      subject.root,
      key,
    );
  }

  deserializeWebviewPanel(panel: vscode.WebviewPanel, state: unknown): Promise<void> {
    if (isPageState(state) && !this.views.has(state.root)) {
      this.adopt(panel, state.root);
    } else {
      panel.dispose();
    }
    return Promise.resolve();
  }

  private adopt(panel: vscode.WebviewPanel, root: string, key?: string): void {
    panel.iconPath = vscode.Uri.joinPath(this.extension, "icon.png");
    this.views.set(root, new MatrixView(this.server, panel, root, key));
    panel.onDidDispose(() => this.views.delete(root));
    loadPage(panel.webview, vscode.Uri.joinPath(this.extension, "dist", "webview"));
  }

  private async moveOutOf(column?: vscode.ViewColumn): Promise<void> {
    const covered = [...this.views.values()].filter(({ panel }) => panel.viewColumn === column);
    if (covered.length > 0) {
      const below = await columnBelow();
      covered.forEach(({ panel }) => panel.reveal(below, true));
    }
  }

  /** The panels stay open, so that VS Code restores them. */
  dispose(): void {
    this.subscriptions.dispose();
  }
}

function loadPage(webview: vscode.Webview, folder: vscode.Uri): void {
  webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [folder] };
  const address = (file: string): string => webview.asWebviewUri(vscode.Uri.joinPath(folder, file)).toString();
  // No user's text is ever part of this markup, and the policy lets no script turn text into markup later.
  const policy = [
    "default-src 'none'",
    `style-src ${webview.cspSource}`,
    `script-src ${webview.cspSource}`,
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ].join("; ");
  webview.html = `<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8">
        <meta http-equiv="Content-Security-Policy" content="${policy}">
        <link rel="stylesheet" href="${address("style.css")}">
        <title>Matrix</title>
      </head>
      <body><script src="${address("main.js")}"></script></body>
    </html>`;
}

class MatrixView {
  private filter: Filter | undefined;
  private timer: NodeJS.Timeout | undefined;
  private isAsking = false;
  private isStale = false;
  private isClosed = false;

  constructor(
    private readonly server: Server,
    readonly panel: vscode.WebviewPanel,
    private readonly root: string,
    /** The key to start with. A restored page has its own. */
    private key: string | undefined,
  ) {
    const subscriptions = vscode.Disposable.from(
      panel.webview.onDidReceiveMessage((message: FromPage) => this.receive(message)),
      panel.onDidChangeViewState(() => void this.catchUp()),
      server.onDidChange(() => {
        this.isStale = true;
        clearTimeout(this.timer);
        this.timer = setTimeout(() => void this.catchUp(), REFRESH_MS);
      }),
    );
    panel.onDidDispose(() => {
      this.isClosed = true;
      clearTimeout(this.timer);
      subscriptions.dispose();
    });
  }

  reveal(key: string): void {
    this.key = key;
    this.panel.reveal();
    this.send({ kind: "key", key });
  }

  private send(message: ToPage): void {
    if (!this.isClosed) {
      void this.panel.webview.postMessage(message);
    }
  }

  private receive(message: FromPage): void {
    if (message.kind === "ready") {
      this.send({ kind: "start", root: this.root, key: this.key });
    } else if (message.kind === "filter") {
      this.filter = message.filter;
      this.key = undefined;
      this.isStale = true;
      void this.catchUp();
    } else {
      void this.open(message.origin);
    }
  }

  /** One request at a time, and none while the view is hidden, so that typing never queues up tables. */
  private async catchUp(): Promise<void> {
    if (this.isAsking) {
      return;
    }
    this.isAsking = true;
    while (this.filter && this.isStale && !this.isClosed && this.panel.visible) {
      this.isStale = false;
      try {
        const params = { command: "merge-ls.matrix", arguments: [{ root: this.root, ...this.filter }] };
        this.send({ kind: "matrix", matrix: await this.server.request<Matrix>("workspace/executeCommand", params) });
      } catch (error) {
        this.send({ kind: "failure", message: (error as Error).message });
      }
    }
    this.isAsking = false;
  }

  /** In another group than the view's, which stays in sight. */
  private async open(origin: Origin): Promise<void> {
    const uri = vscode.Uri.parse(origin.uri);
    const groups = vscode.window.tabGroups.all.filter((group) => group.viewColumn !== this.panel.viewColumn);
    const holdsFile = (tab: vscode.Tab): boolean =>
      tab.input instanceof vscode.TabInputText && tab.input.uri.toString() === uri.toString();
    const group = groups.find(({ tabs }) => tabs.some(holdsFile)) ?? groups[0];
    const position = new vscode.Position(origin.line, origin.character);
    await vscode.window.showTextDocument(uri, {
      viewColumn: group?.viewColumn ?? vscode.ViewColumn.Beside,
      selection: new vscode.Range(position, position),
    });
  }
}
