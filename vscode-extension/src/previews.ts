import * as vscode from "vscode";
import { activeUri, describe, pickCell, pickSubject, requireSeveralCells } from "./cells";
import type { Documents } from "./documents";
import type { Server, Target } from "./server";
import { followingTab, replaceTab, showBeside } from "./tabs";

const REFRESH_MS = 30;
const FOLLOW_MS = 200;

type TwoCells = Target & Required<Pick<Target, "left" | "right">>;

function targetOf(editor: vscode.TextEditor): Target {
  return { uri: editor.document.uri.toString(), position: editor.selection.active };
}

/** The commands that open previews and reports, and the preview that follows the file in hand. */
export class Previews implements vscode.Disposable {
  private readonly subscriptions: vscode.Disposable;
  private refreshTimer: NodeJS.Timeout | undefined;
  private followTimer: NodeJS.Timeout | undefined;
  /** Tabs are swapped one after the other, or two requests would each leave one. */
  private queue: Promise<unknown> = Promise.resolve();
  /** The file that the preview followed last. Coming back to it from the preview changes nothing. */
  private followed: vscode.TextDocument | undefined;
  private against = "HEAD";

  constructor(
    private readonly server: Server,
    private readonly documents: Documents,
  ) {
    this.subscriptions = vscode.Disposable.from(
      server.onDidChange(() => {
        this.refreshTimer ??= setTimeout(() => this.refresh(), REFRESH_MS);
      }),
      vscode.window.onDidChangeActiveTextEditor((editor) => {
        if (editor?.document !== this.followed) {
          this.followSoon();
        }
      }),
      // In a file of several layers, the cursor says which one is in hand.
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
        if (textEditor.document.uri.scheme === "file") {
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

  private refresh(): void {
    this.refreshTimer = undefined;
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
      if (shown?.tab.isActive && this.server.running) {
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
    const target = given?.root ? given : await this.targetFor(file?.toString());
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
        await showBeside(address);
      }
    });
  }

  private async targetFor(file?: string): Promise<Target | undefined> {
    const subject = await pickSubject(this.server, file);
    if (!subject) {
      return undefined;
    }
    const editor = vscode.window.activeTextEditor;
    const place = editor && subject.uri === activeUri() ? targetOf(editor) : { uri: subject.uri };
    return { ...place, root: subject.root };
  }

  private async pickTwoCells(file?: vscode.Uri): Promise<TwoCells | undefined> {
    const subject = await pickSubject(this.server, file?.toString());
    if (!subject) {
      return undefined;
    }
    requireSeveralCells(subject);
    const left = await pickCell(this.server, subject, "First cell");
    const right = left && (await pickCell(this.server, subject, "Second cell"));
    return left && right && { uri: subject.uri, root: subject.root, left, right };
  }

  /** Side by side, in full. */
  async compare(file?: vscode.Uri): Promise<void> {
    const picked = await this.pickTwoCells(file);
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
      await showBeside(await this.documents.report("compare", picked));
    }
  }

  async showChanges(): Promise<void> {
    const against = await vscode.window.showInputBox({
      prompt: "Compare the merged results with this git revision",
      value: this.against,
    });
    if (against) {
      await showBeside(await this.documents.report("diff", { against }));
      this.against = against;
    }
  }

  dispose(): void {
    clearTimeout(this.refreshTimer);
    clearTimeout(this.followTimer);
    this.subscriptions.dispose();
  }
}
