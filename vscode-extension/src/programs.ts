import * as fs from "node:fs";
import * as path from "node:path";

/** The folders of the PATH. A relative one could lead into a workspace, and does not count. */
export function searchPath(): string[] {
  return (process.env.PATH ?? "").split(path.delimiter).filter((folder) => path.isAbsolute(folder));
}

export function findProgram(name: string, folders = searchPath()): string | undefined {
  return folders.map((folder) => path.join(folder, name)).find((file) => fs.existsSync(file));
}
