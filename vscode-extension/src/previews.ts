import * as vscode from "vscode";
import { activeUri, describe, pickCell, pickSubject } from "./cells";
import { SCHEME, type Server, type Target } from "./server";

const REVIEW = vscode.Uri.from({ scheme: SCHEME, path: "/merged results.diff" });

/** The read-only documents: merged results, which follow every edit, and the review of changes. */
export class Previews implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changes.event;
  private readonly subscriptions: vscode.Disposable;
  private timer: NodeJS.Timeout | undefined;
  private review = "Run the command again to compare.\n";
  private against = "HEAD";

  constructor(private readonly server: Server) {
    this.subscriptions = vscode.Disposable.from(
      this.changes,
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
      server.onDidChange(() => {
        this.timer ??= setTimeout(() => this.refresh(), 30);
      }),
    );
  }

  private refresh(): void {
    this.timer = undefined;
    for (const { uri } of this.server.running ? vscode.workspace.textDocuments : []) {
      if (uri.scheme === SCHEME && uri.query) {
        this.changes.fire(uri);
      }
    }
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    if (!uri.query) {
      return this.review;
    }
    return (await this.server.request<{ text: string }>("workspace/textDocumentContent", { uri: uri.toString() })).text;
  }

  private async address(target: Target): Promise<vscode.Uri> {
    return vscode.Uri.parse((await this.server.command<{ uri: string }>("preview", target)).uri);
  }

  /** For a file, or for what a code lens names. */
  async open(file?: vscode.Uri, given?: Target): Promise<void> {
    const uri = file?.toString() ?? activeUri();
    const root = given?.root ?? (await pickSubject(this.server, uri))?.root;
    if (root) {
      const address = await this.address(given?.root ? given : { uri, root });
      const shown = vscode.window.visibleTextEditors.find(
        ({ document }) => document.uri.toString() === address.toString(),
      );
      const viewColumn = shown?.viewColumn ?? vscode.ViewColumn.Beside;
      await vscode.window.showTextDocument(address, { viewColumn, preserveFocus: true, preview: false });
    }
  }

  async compare(): Promise<void> {
    const uri = activeUri();
    const subject = await pickSubject(this.server, uri);
    if (subject && !subject.next) {
      throw new Error(`${subject.name} has only one merged result.`);
    }
    const left = subject && (await pickCell(this.server, uri, subject, "First cell"));
    const right = left && (await pickCell(this.server, uri, subject, "Second cell"));
    if (subject && left && right) {
      const sides = [left, right].map((cell) => this.address({ uri, root: subject.root, cell, pinned: true }));
      await vscode.commands.executeCommand(
        "vscode.diff",
        ...(await Promise.all(sides)),
        `${describe(left)} ↔ ${describe(right)}`,
      );
    }
  }

  async showChanges(): Promise<void> {
    if (!vscode.workspace.isTrusted) {
      throw new Error("This runs git, so it needs a trusted folder.");
    }
    const uri = activeUri();
    const against = await vscode.window.showInputBox({
      prompt: "Compare the merged results with this git revision",
      value: this.against,
    });
    if (against) {
      this.review = (await this.server.command<{ text: string }>("diff", { uri, against })).text;
      this.against = against;
      this.changes.fire(REVIEW);
      await vscode.window.showTextDocument(REVIEW, {
        viewColumn: vscode.ViewColumn.Beside,
        preserveFocus: true,
        preview: false,
      });
    }
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.subscriptions.dispose();
  }
}
