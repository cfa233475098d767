import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

export const SECTION = "mergeLs";

/** A path from the settings, with `~` and `${workspaceFolder}` filled in. A bare command's name stays as it is. */
export function pathSetting(name: "python" | "serverPath" | "hereticHome", scope?: vscode.Uri): string {
  const settings = vscode.workspace.getConfiguration(SECTION, scope);
  const trusted = vscode.workspace.isTrusted;
  const given = trusted ? settings.get<unknown>(name) : settings.inspect<unknown>(name)?.globalValue;
  const value = typeof given === "string" ? given.trim().replace(/^~(?=$|[\\/])/, () => os.homedir()) : "";
  const isCommand = name !== "hereticHome" && !/[\\/]/.test(value);
  if (!value || isCommand || path.isAbsolute(value)) {
    return value;
  }
  // Even a user's own setting must not lead into a folder that isn't trusted.
  const folder = trusted ? (scope ?? vscode.workspace.workspaceFolders?.[0]?.uri)?.fsPath : undefined;
  return folder ? path.resolve(folder, value.replace("${workspaceFolder}", ".")) : "";
}

/** Returns the server's settings for one workspace folder, or for the files that are in none. */
export function serverSettings(folder?: vscode.Uri): object {
  const settings = vscode.workspace.getConfiguration(SECTION, folder);
  return {
    hereticHome: pathSetting("hereticHome", folder),
    configChecks: settings.get<unknown>("configChecks"),
    plainConfigs: settings.get<unknown>("plainConfigs"),
  };
}
