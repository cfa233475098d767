import * as vscode from "vscode";
import { LanguageClient, type LanguageClientOptions, State } from "vscode-languageclient/node";
import { findServer } from "./python";
import { SECTION, serverSettings } from "./settings";

export const SCHEME = "merge-ls";
/** The one command that a link in a hover may run. */
const MATRIX_COMMAND = `${SECTION}.showMatrix`;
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
}

/** Starts and stops the language server, and carries its commands. */
export class Server implements vscode.Disposable {
  private client: LanguageClient | undefined;
  private queue = Promise.resolve();
  private readonly changes = new vscode.EventEmitter<void>();
  /** A merged result or a chosen cell has changed, or the server has. */
  readonly onDidChange = this.changes.event;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  restart(): Promise<void> {
    this.queue = this.queue
      .then(() => this.stop())
      .then(() => this.start())
      .catch((error: Error) => this.complain(error));
    return this.queue;
  }

  private async start(): Promise<void> {
    const { command, args, env } = await findServer(this.context, this.log);
    const executable = { command, args, options: { cwd: this.context.extensionPath, env } };
    const options: LanguageClientOptions = {
      documentSelector: [
        ...["yaml", "json", "jsonc"].map((language) => ({ scheme: "file", language })),
        // Other extensions claim some YAML files for languages of their own.
        { scheme: "file", pattern: "**/*.{yaml,yml}" },
        { scheme: SCHEME, language: "yaml" },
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
      connectionOptions: { maxRestartCount: 2 },
      middleware: {
        // A code lens names the server's command; opening what it returns is up to us.
        executeCommand: (command, args, next): unknown =>
          command === "merge-ls.preview"
            ? vscode.commands.executeCommand("mergeLs.openPreview", undefined, args[0])
            : next(command, args),
      },
    };
    const client = (this.client = new LanguageClient(SECTION, "merge-ls", executable, options));
    client.onNotification("merge-ls/changed", () => this.changes.fire());
    client.onNotification("merge-ls/choices", (choices: unknown) => {
      void this.context.workspaceState.update("choices", choices);
    });
    client.onDidChangeState(() => this.changes.fire());
    await client.start();
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error: Error) => this.log.warn(error.message));
  }

  private complain(error: Error): void {
    this.log.error(error.message);
    void vscode.window.showErrorMessage(plain(error.message), "Open Settings", "Show Log").then((choice) => {
      if (choice === "Open Settings") {
        void vscode.commands.executeCommand("workbench.action.openSettings", SECTION);
      } else if (choice) {
        this.log.show();
      }
    });
  }

  get running(): boolean {
    return this.client?.state === State.Running;
  }

  async request<T>(method: string, params: object): Promise<T> {
    await this.queue;
    if (!this.client || !this.running) {
      throw new Error("The server is not running. Its log says why.");
    }
    return this.client.sendRequest<T>(method, params);
  }

  command<T>(name: "cells" | "chooseCell" | "preview" | "diff" | "compare", target: Target): Promise<T> {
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
