/** The status bar item, and the contexts that decide which buttons and menu entries are shown. */

import * as vscode from "vscode";
import { activeUri, describe, type Subject } from "./cells";
import { plain, type Server } from "./server";

const UPDATE_MS = 100;
const SURVEY_MS = 1000;
const REMEDIES = [
  `[Open Settings](command:workbench.action.openSettings?${encodeURIComponent('"mergeLs"')})`,
  "[Show Log](command:mergeLs.showLog)",
  "[Restart](command:mergeLs.restart)",
].join(" · ");

function setContext(name: string, value: boolean): void {
  void vscode.commands.executeCommand("setContext", `mergeLs.${name}`, value);
}

export class Status implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("mergeLs.cell", vscode.StatusBarAlignment.Right, 100);
  private readonly subscriptions: vscode.Disposable;
  private updateTimer: NodeJS.Timeout | undefined;
  private surveyTimer: NodeJS.Timeout | undefined;
  private hasRoots = false;
  private withdrawNotification: (() => void) | undefined;

  constructor(private readonly server: Server) {
    this.item.name = "merge-ls";
    this.subscriptions = vscode.Disposable.from(
      this.item,
      vscode.window.onDidChangeActiveTextEditor(() => this.updateSoon()),
      server.onDidChange(() => {
        this.notify(server.failure);
        this.updateSoon();
        clearTimeout(this.surveyTimer);
        this.surveyTimer = setTimeout(() => void this.survey(), SURVEY_MS);
      }),
    );
  }

  /** Says why the server is down for as long as it is. Only a progress notification can be withdrawn. */
  private notify(failure: string | undefined): void {
    if (!failure) {
      this.withdrawNotification?.();
      this.withdrawNotification = undefined;
    } else if (!this.withdrawNotification) {
      const withdrawn = new Promise<void>((resolve) => (this.withdrawNotification = resolve));
      const options = { location: vscode.ProgressLocation.Notification, cancellable: true };
      void vscode.window.withProgress(options, (progress, cancellation) => {
        progress.report({ message: `${plain(failure)} ${REMEDIES}`, increment: 100 });
        cancellation.onCancellationRequested(() => this.withdrawNotification?.());
        return withdrawn;
      });
    }
  }

  private updateSoon(): void {
    clearTimeout(this.updateTimer);
    this.updateTimer = setTimeout(() => void this.update(), UPDATE_MS);
  }

  private async ask(name: "cells" | "roots", uri?: string): Promise<Subject[]> {
    return this.server.running ? this.server.command<Subject[]>(name, { uri }).catch(() => []) : [];
  }

  /** Lists the whole workspace, which is needed only until something has been found in it. */
  private async survey(): Promise<void> {
    if (!this.hasRoots) {
      this.noteFound(await this.ask("roots"));
    }
  }

  /** Keeps the entries in the explorer and in Source Control out of workspaces that have no use for them. */
  private noteFound(subjects: Subject[]): void {
    if (subjects.length > 0) {
      this.hasRoots = true;
      setContext("hasRoots", true);
    }
    // An installed server may be older than this extension, and name no file.
    if (subjects.some(({ uri }) => /\/image\.yaml$/.test(uri))) {
      setContext("hasImages", true);
    }
  }

  private async update(): Promise<void> {
    const uri = activeUri();
    const subjects = uri ? await this.ask("cells", uri) : [];
    if (uri !== activeUri()) {
      return;
    }
    this.noteFound(subjects);
    setContext("active", subjects.length > 0);
    setContext(
      "severalCells",
      subjects.some(({ cells }) => cells > 1),
    );
    const subject = subjects.find(({ chosen }) => chosen) ?? subjects[0];
    const { failure } = this.server;
    this.item.backgroundColor = failure ? new vscode.ThemeColor("statusBarItem.errorBackground") : undefined;
    if (failure) {
      this.show("$(error) merge-ls is down", `${failure} Click to restart.`, "mergeLs.restart");
    } else if (subject && subject.cells > 1) {
      // An installed server may be older than this extension.
      const chosen = subject.chosenInShort ?? subject.chosen;
      const text = `$(layers) ${chosen ? describe(chosen) : `all ${subject.cells.toLocaleString()} cells`}`;
      this.show(text, "merge-ls: choose the cell for the preview and the hints", "mergeLs.chooseCell");
    } else {
      this.item.hide();
    }
  }

  private show(text: string, tooltip: string, command: string): void {
    Object.assign(this.item, { text, tooltip, command });
    this.item.show();
  }

  dispose(): void {
    clearTimeout(this.updateTimer);
    clearTimeout(this.surveyTimer);
    this.withdrawNotification?.();
    this.subscriptions.dispose();
  }
}
