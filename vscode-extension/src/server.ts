import * as vscode from "vscode";
import {
  CloseAction,
  type CloseHandlerResult,
  ErrorAction,
  LanguageClient,
  type LanguageClientOptions,
  RevealOutputChannelOn,
  State,
} from "vscode-languageclient/node";
import { findServer } from "./python";
import { pathSetting, SECTION, serverSettings } from "./settings";

export const SCHEME = "merge-ls";
/** The one command that a link in a hover may run. */
const MATRIX_COMMAND = `${SECTION}.showMatrix`;
const MAX_CRASHES = 3;
const CRASH_WINDOW_MS = 180_000;
export type Cell = Record<string, string>;

export interface Target {
  uri: string;
  root?: string;
  cell?: Cell;
  pinned?: boolean;
  follow?: boolean;
  position?: vscode.Position;
  against?: string;
  left?: Cell;
  right?: Cell;
  preview?: string;
  line?: number;
}

type CommandName = "cells" | "roots" | "chooseCell" | "preview" | "locate" | "diff" | "compare";

/** Only logs its errors. The library's own messages name no remedy, and stay after the cause is gone. */
class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

/** Starts and stops the language server, and carries its commands. */
export class Server implements vscode.Disposable {
  private client: LanguageClient | undefined;
  private queue = Promise.resolve();
  private readonly changes = new vscode.EventEmitter<void>();
  /** A merged result or a chosen cell has changed, or the server has. */
  readonly onDidChange = this.changes.event;
  /** Why the server is down, until it is started again. */
  failure: string | undefined;
  private wasStarted = false;
  private crashTimes: number[] = [];

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  /** Any JSON file activates the extension, so the server waits for a file that may be its own, or for a command. */
  startWhenNeeded(): vscode.Disposable {
    const consider = ({ uri, languageId }: vscode.TextDocument): void => {
      const pattern = languageId.startsWith("json") ? /heretic|claude/i : /(\.ya?ml|\.env|merge-ls\.toml)$/;
      if (uri.scheme === "file" && (pattern.test(uri.path) || ["yaml", "dockercompose"].includes(languageId))) {
        this.startOnce();
      }
    };
    vscode.workspace.textDocuments.forEach(consider);
    if (!this.wasStarted) {
      const found = vscode.workspace.findFiles("{**/*.yaml,**/*.yml,**/merge-ls.toml,**/.heretic/cli/*}", undefined, 1);
      void found.then((files) => files.length > 0 && this.startOnce());
    }
    return vscode.workspace.onDidOpenTextDocument(consider);
  }

  private startOnce(): void {
    if (!this.wasStarted) {
      void this.restart();
    }
  }

  restart(): Promise<void> {
    this.wasStarted = true;
    this.queue = this.queue
      .then(() => this.stop())
      .then(() => this.start())
      .catch((error: Error) => this.fail(error.message));
    return this.queue;
  }

  private async start(): Promise<void> {
    this.failure = undefined;
    this.crashTimes = [];
    this.changes.fire();
    const { command, args, env } = await findServer(this.context, this.log);
    const executable = { command, args, options: { cwd: this.context.extensionPath, env } };
    const options: LanguageClientOptions = {
      documentSelector: [
        ...["yaml", "dockercompose", "json", "jsonc", "dotenv"].map((language) => ({ scheme: "file", language })),
        // The language of these files depends on the other extensions that are installed.
        ...["*.{yaml,yml,env}", ".env", ".env.*", "merge-ls.toml"].map((name) => ({
          scheme: "file",
          pattern: `**/${name}`,
        })),
        { scheme: SCHEME, language: "merge-ls-preview" },
      ],
      outputChannel: this.log,
      initializationOptions: () => ({
        ...serverSettings(),
        virtualDocuments: true,
        matrixCommand: MATRIX_COMMAND,
        choices: this.context.workspaceState.get("choices"),
      }),
      markdown: { isTrusted: { enabledCommands: [MATRIX_COMMAND] } },
      initializationFailedHandler: () => false,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      errorHandler: { error: () => ({ action: ErrorAction.Continue, handled: true }), closed: () => this.crashed() },
      middleware: {
        workspace: {
          configuration: ({ items }) =>
            items.map(({ scopeUri }) => serverSettings(scopeUri ? vscode.Uri.parse(scopeUri) : undefined)),
        },
        // A code lens names the server's command; opening what it returns is up to us.
        executeCommand: (command, args, next): unknown =>
          command === "merge-ls.preview"
            ? vscode.commands.executeCommand("mergeLs.openPreview", undefined, args[0])
            : next(command, args),
      },
    };
    const client = (this.client = new QuietClient(SECTION, "merge-ls", executable, options));
    client.onNotification("merge-ls/changed", () => this.changes.fire());
    client.onNotification("merge-ls/choices", (choices: unknown) => {
      void this.context.workspaceState.update("choices", choices);
    });
    client.onDidChangeState(({ newState }) => {
      if (newState === State.Running) {
        this.failure = undefined;
      }
      this.changes.fire();
    });
    await client.start().catch((error: Error) => {
      const setting = pathSetting("serverPath") ? "serverPath" : "python";
      throw new Error(`The server did not start (${error.message}). Check the log, and ${SECTION}.${setting}.`);
    });
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error: Error) => this.log.warn(error.message));
  }

  private crashed(): CloseHandlerResult {
    this.crashTimes = [...this.crashTimes.filter((time) => Date.now() - time < CRASH_WINDOW_MS), Date.now()];
    if (this.crashTimes.length < MAX_CRASHES && !this.failure) {
      return { action: CloseAction.Restart, handled: true };
    }
    this.fail(`The server has crashed ${MAX_CRASHES} times, and was not started again.`);
    return { action: CloseAction.DoNotRestart, handled: true };
  }

  private fail(reason: string): void {
    this.log.error(reason);
    this.failure ??= reason;
    this.changes.fire();
  }

  get running(): boolean {
    return this.client?.state === State.Running;
  }

  async request<T>(method: string, params: object): Promise<T> {
    this.startOnce();
    await this.queue;
    if (!this.client || this.failure) {
      throw new Error(this.failure ?? "The server is not running.");
    }
    return this.client.sendRequest<T>(method, params);
  }

  command<T>(name: CommandName, target: Partial<Target> = {}): Promise<T> {
    return this.request<T>("workspace/executeCommand", { command: `merge-ls.${name}`, arguments: [target] });
  }

  async sendSettings(): Promise<void> {
    if (this.running) {
      await this.client?.sendNotification("workspace/didChangeConfiguration", { settings: serverSettings() });
    }
  }

  dispose(): void {
    this.changes.dispose();
  }
}

/** Notifications make links of `[a](b)`, and labels make icons of `$(a)`. Users' text must stay text. */
export function plain(text: string): string {
  return text.replace(/([\]$])\(/g, "$1\u200b(");
}
