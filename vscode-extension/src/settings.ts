import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

export const SECTION = "mergeLs";

/** A path from the settings, with `~` and `${workspaceFolder}` filled in. A bare command's name stays as it is. */
export function pathSetting(name: "python" | "serverPath" | "hereticHome"): string {
  const settings = vscode.workspace.getConfiguration(SECTION);
  const trusted = vscode.workspace.isTrusted;
  const given = trusted ? settings.get<unknown>(name) : settings.inspect<unknown>(name)?.globalValue;
  const value = typeof given === "string" ? given.trim().replace(/^~(?=$|[\\/])/, () => os.homedir()) : "";
  const isCommand = name !== "hereticHome" && !/[\\/]/.test(value);
  if (!value || isCommand || path.isAbsolute(value)) {
    return value;
  }
  // Even a user's own setting must not lead into a folder that isn't trusted.
  const folder = trusted ? vscode.workspace.workspaceFolders?.[0]?.uri.fsPath : undefined;
  return folder ? path.resolve(folder, value.replace("${workspaceFolder}", ".")) : "";
}

export function serverSettings(): object {
  return {
    hereticHome: pathSetting("hereticHome"),
    configChecks: vscode.workspace.getConfiguration(SECTION).get<unknown>("configChecks"),
    plainConfigs: vscode.workspace.getConfiguration(SECTION).get<unknown>("plainConfigs"),
  };
}
