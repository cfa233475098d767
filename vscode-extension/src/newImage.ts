import * as vscode from "vscode";
import { plain } from "./server";

const FILES = ["image.yaml", "by-tier/large.yaml"];

async function exists(uri: vscode.Uri): Promise<boolean> {
  return vscode.workspace.fs.stat(uri).then(
    () => true,
    () => false,
  );
}

async function pickParent(): Promise<vscode.Uri | undefined> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length === 0) {
    const options = { canSelectFolders: true, canSelectFiles: false, openLabel: "Create the Image Here" };
    return (await vscode.window.showOpenDialog(options))?.[0];
  }
  return (folders.length === 1 ? folders[0] : await vscode.window.showWorkspaceFolderPick())?.uri;
}

/** Writes a small valid image into a new folder, and opens it. */
export async function newImage(extension: vscode.Uri, given: unknown): Promise<void> {
  const parent = given instanceof vscode.Uri ? given : await pickParent();
  if (!parent) {
    return;
  }
  const name = await vscode.window.showInputBox({
    title: "New tailor Image",
    prompt: plain(`The name of the image, and of its new folder in ${vscode.workspace.asRelativePath(parent)}`),
    validateInput: async (name) => {
      if (!/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/i.test(name)) {
        return "Use letters and digits, with dashes between them.";
      }
      return (await exists(vscode.Uri.joinPath(parent, name))) ? `${name} exists already.` : undefined;
    },
  });
  if (!name) {
    return;
  }
  const edit = new vscode.WorkspaceEdit();
  for (const file of FILES) {
    const template = await vscode.workspace.fs.readFile(vscode.Uri.joinPath(extension, "templates", file));
    const contents = Buffer.from(Buffer.from(template).toString().replace("IMAGE_NAME", name));
    edit.createFile(vscode.Uri.joinPath(parent, name, file), { contents });
  }
  if (!(await vscode.workspace.applyEdit(edit))) {
    throw new Error(`The folder ${name} could not be written.`);
  }
  await vscode.window.showTextDocument(vscode.Uri.joinPath(parent, name, "image.yaml"), { preview: false });
}
