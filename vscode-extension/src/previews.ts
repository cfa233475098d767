import * as vscode from "vscode";
import { activeUri, describe, pickCell, pickSubject, requireSeveralCells } from "./cells";
import { SCHEME, type Server, type Target } from "./server";
import { columnBeside, followingTab, replaceTab } from "./tabs";

const REVIEW = vscode.Uri.from({ scheme: SCHEME, path: "/merged results.diff" });
const DIFFERENCES = vscode.Uri.from({ scheme: SCHEME, path: "/two cells.diff" });
const REFRESH_MS = 30;
const FOLLOW_MS = 200;

type TwoCells = Target & Required<Pick<Target, "left" | "right">>;

function targetOf(editor: vscode.TextEditor): Target {
  return { uri: editor.document.uri.toString(), position: editor.selection.active };
}

/** The read-only documents: merged results, which follow every edit, and the review of changes. */
export class Previews implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changes.event;
  private readonly subscriptions: vscode.Disposable;
  private refreshTimer: NodeJS.Timeout | undefined;
  private followTimer: NodeJS.Timeout | undefined;
  /** Tabs are swapped one after the other, or two requests would each leave one. */
  private queue: Promise<unknown> = Promise.resolve();
  /** The file that the preview followed last. Coming back to it from the preview changes nothing. */
  private followed: vscode.TextDocument | undefined;
  /** The texts of the review and of the differences, by path. */
  private readonly reports = new Map<string, string>();
  private against = "HEAD";

  constructor(private readonly server: Server) {
    this.subscriptions = vscode.Disposable.from(
      this.changes,
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
      server.onDidChange(() => {
        this.refreshTimer ??= setTimeout(() => this.refresh(), REFRESH_MS);
      }),
      vscode.window.onDidChangeActiveTextEditor((editor) => {
        if (editor?.document !== this.followed) {
          this.followSoon();
        }
      }),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (contentChanges.length > 0 && document === vscode.window.activeTextEditor?.document) {
          this.followSoon();
        }
      }),
    );
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    if (!uri.query) {
      return this.reports.get(uri.path) ?? "Run the command again to compare.\n";
    }
    const params = { uri: uri.toString() };
    return (await this.server.request<{ text: string }>("workspace/textDocumentContent", params)).text;
  }

  private refresh(): void {
    this.refreshTimer = undefined;
    if (!this.server.running) {
      return;
    }
    for (const { uri } of vscode.workspace.textDocuments) {
      if (uri.scheme === SCHEME && uri.query) {
        this.changes.fire(uri);
      }
    }
    // The address names the cell, so another cell needs another tab.
    this.move((shown) => ({ uri: shown.toString() }));
  }

  private followSoon(): void {
    clearTimeout(this.followTimer);
    this.followTimer = setTimeout(() => {
      const editor = vscode.window.activeTextEditor;
      if (editor?.document.uri.scheme === "file") {
        this.followed = editor.document;
        this.move(() => targetOf(editor));
      }
    }, FOLLOW_MS);
  }

  /** Lets the preview that is in sight, if any, show the target. A file that is not ours leaves it as it is. */
  private move(target: (shown: vscode.Uri) => Target): void {
    this.inTurn(async () => {
      const shown = followingTab();
      if (shown?.tab.isActive) {
        const address = await this.server.command<{ uri: string }>("preview", { ...target(shown.uri), follow: true });
        await replaceTab(shown, vscode.Uri.parse(address.uri));
      }
    }).catch(() => undefined);
  }

  private inTurn(step: () => Promise<void>): Promise<void> {
    const done = this.queue.then(step);
    this.queue = done.catch(() => undefined);
    return done;
  }

  private async address(target: Target): Promise<vscode.Uri> {
    return vscode.Uri.parse((await this.server.command<{ uri: string }>("preview", target)).uri);
  }

  /** For a file, or for what a code lens names. */
  async open(file?: vscode.Uri, given?: Target): Promise<void> {
    const target = given?.root ? given : await this.targetFor(file?.toString() ?? activeUri());
    if (!target) {
      return;
    }
    clearTimeout(this.followTimer);
    this.followed = vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === target.uri);
    await this.inTurn(async () => {
      const address = await this.address(target);
      const shown = followingTab();
      if (shown) {
        await replaceTab(shown, address);
      } else {
        await this.showBeside(address);
      }
    });
  }

  private async targetFor(uri: string): Promise<Target | undefined> {
    const subject = await pickSubject(this.server, uri);
    const editor = vscode.window.activeTextEditor;
    const place = editor && uri === activeUri() ? targetOf(editor) : { uri };
    return subject && { ...place, root: subject.root };
  }

  private async showBeside(address: vscode.Uri): Promise<void> {
    await vscode.window.showTextDocument(address, { viewColumn: columnBeside(), preserveFocus: true, preview: false });
  }

  private async pickTwoCells(): Promise<TwoCells | undefined> {
    const uri = activeUri();
    const subject = await pickSubject(this.server, uri);
    if (!subject) {
      return undefined;
    }
    requireSeveralCells(subject);
    const left = await pickCell(this.server, uri, subject, "First cell");
    const right = left && (await pickCell(this.server, uri, subject, "Second cell"));
    return left && right && { uri, root: subject.root, left, right };
  }

  /** Side by side, in full. */
  async compare(): Promise<void> {
    const picked = await this.pickTwoCells();
    if (picked) {
      const { uri, root, left, right } = picked;
      const sides = [left, right].map((cell) => this.address({ uri, root, cell, pinned: true }));
      const title = `${describe(left)} ↔ ${describe(right)}`;
      await vscode.commands.executeCommand("vscode.diff", ...(await Promise.all(sides)), title);
    }
  }

  async listDifferences(): Promise<void> {
    const picked = await this.pickTwoCells();
    if (picked) {
      await this.showReport(DIFFERENCES, await this.server.command("compare", picked));
    }
  }

  private async showReport(address: vscode.Uri, report: { text: string }): Promise<void> {
    this.reports.set(address.path, report.text);
    this.changes.fire(address);
    await this.showBeside(address);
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
      await this.showReport(REVIEW, await this.server.command("diff", { uri, against }));
      this.against = against;
    }
  }

  dispose(): void {
    clearTimeout(this.refreshTimer);
    clearTimeout(this.followTimer);
    this.subscriptions.dispose();
  }
}
