/**
 * The read-only documents: merged results, which follow every edit, and the reports of differences.
 *
 * They are a file system because VS Code restores the tabs of files after a reload, and not those of other generated
 * documents. Each URI therefore holds all that is needed to produce its text again.
 */

import * as vscode from "vscode";
import { SCHEME, type Server, type Target } from "./server";

const REFRESH_MS = 30;
const REPORT_PATHS = { diff: "/merged results.diff", compare: "/two cells.diff" };
const REPORT_VERSION = 1;
type ReportKind = keyof typeof REPORT_PATHS;

export function isPreview(uri: vscode.Uri): boolean {
  return uri.scheme === SCHEME && uri.path.endsWith(".merged.yaml");
}

function readOnly(): never {
  throw vscode.FileSystemError.NoPermissions();
}

export class Documents implements vscode.FileSystemProvider, vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile = this.changes.event;
  readonly createDirectory = readOnly;
  readonly writeFile = readOnly;
  readonly delete = readOnly;
  readonly rename = readOnly;
  private readonly subscriptions: vscode.Disposable;
  private timer: NodeJS.Timeout | undefined;
  /** A review runs git, so reports are kept by URI until a file is saved or the user asks again. */
  private readonly reports = new Map<string, string>();
  /** VS Code reads a file again only if its time has advanced. */
  private changedAt = Date.now();

  constructor(private readonly server: Server) {
    this.subscriptions = vscode.Disposable.from(
      this.changes,
      vscode.workspace.registerFileSystemProvider(SCHEME, this, { isCaseSensitive: true, isReadonly: true }),
      server.onDidChange(() => {
        this.timer ??= setTimeout(() => {
          this.timer = undefined;
          this.refresh((uri) => server.running && !this.reports.has(uri.toString()));
        }, REFRESH_MS);
      }),
      vscode.workspace.onDidSaveTextDocument(() => {
        this.reports.clear();
        this.refresh((uri) => !isPreview(uri));
      }),
    );
  }

  private refresh(isStale: (uri: vscode.Uri) => boolean): void {
    this.changedAt = Math.max(this.changedAt + 1, Date.now());
    const stale = vscode.workspace.textDocuments.filter(({ uri }) => uri.scheme === SCHEME && isStale(uri));
    if (stale.length > 0) {
      this.changes.fire(stale.map(({ uri }) => ({ type: vscode.FileChangeType.Changed, uri })));
    }
  }

  /** Produces a report anew, and returns its URI. */
  async report(kind: ReportKind, target: Partial<Target>): Promise<vscode.Uri> {
    const query = Buffer.from(JSON.stringify({ version: REPORT_VERSION, target })).toString("base64url");
    const uri = vscode.Uri.from({ scheme: SCHEME, path: REPORT_PATHS[kind], query });
    this.reports.delete(uri.toString());
    await this.reportText(uri);
    this.refresh((open) => open.toString() === uri.toString());
    return uri;
  }

  private async reportText(uri: vscode.Uri): Promise<string> {
    let text = this.reports.get(uri.toString());
    if (text === undefined) {
      const stored = JSON.parse(Buffer.from(uri.query, "base64url").toString()) as { version: number; target: Target };
      const kind = uri.path === REPORT_PATHS.diff ? "diff" : "compare";
      if (stored.version !== REPORT_VERSION) {
        throw new Error("Run the command again.");
      }
      if (kind === "diff" && !vscode.workspace.isTrusted) {
        throw new Error("The review runs git, so it needs a trusted folder.");
      }
      text = (await this.server.command<{ text: string }>(kind, stored.target)).text;
      this.reports.set(uri.toString(), text);
    }
    return text;
  }

  private async previewText(uri: vscode.Uri): Promise<string> {
    return (await this.server.request<{ text: string }>("workspace/textDocumentContent", { uri: uri.toString() })).text;
  }

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    const text = isPreview(uri) ? this.previewText(uri) : this.reportText(uri);
    return Buffer.from(await text.catch((error: Error) => `# ${error.message}\n`));
  }

  stat(uri: vscode.Uri): vscode.FileStat {
    if (!uri.query) {
      throw vscode.FileSystemError.FileNotFound(uri);
    }
    return { type: vscode.FileType.File, ctime: 0, mtime: this.changedAt, size: 0 };
  }

  readDirectory(): [] {
    return [];
  }

  watch(): vscode.Disposable {
    return vscode.Disposable.from();
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.subscriptions.dispose();
  }
}
