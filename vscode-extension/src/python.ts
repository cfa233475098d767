import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { findProgram, searchPath } from "./programs";
import { pathSetting } from "./settings";

export interface Command {
  command: string;
  args: string[];
  env?: NodeJS.ProcessEnv;
}

// JSON is ASCII. Python would print a path such as C:\Users\José in Windows' own code page.
const PROBE =
  "import json, sys; print('%d %d %s' % (sys.version_info[0], sys.version_info[1], json.dumps(sys.executable)))";
const VERSIONS = ["3.15", "3.14", "3.13", "3.12", "3.11"];

function candidates(): Command[] {
  const plain = (command: string) => ({ command, args: [] });
  if (process.platform === "win32") {
    return [{ command: "py", args: ["-3"] }, plain("python"), plain("python3")];
  }
  const names = ["python3", "python", ...VERSIONS.map((version) => `python${version}`)];
  if (process.platform !== "darwin") {
    return names.map(plain);
  }
  // Apple's /usr/bin/python3 is too old, and running it may open a dialog that offers the developer tools.
  const folders = searchPath().filter((folder) => folder !== "/usr/bin");
  // An editor that is started from the Dock may not have Homebrew on its PATH.
  const homebrew = ["/opt/homebrew/bin/python3", "/usr/local/bin/python3"];
  return [...names.flatMap((name) => findProgram(name, folders) ?? []), ...homebrew].map(plain);
}

/** Runs in the extension's own folder, so that no program or version file of a workspace is picked up. */
async function run({ command, args }: Command, cwd: string): Promise<string> {
  try {
    return (await promisify(execFile)(command, args, { cwd, timeout: 15_000 })).stdout.trim();
  } catch (error) {
    const missing = (error as NodeJS.ErrnoException).code === "ENOENT";
    throw new Error(missing ? "not found" : "does not run", { cause: error });
  }
}

async function probe({ command, args }: Command, cwd: string): Promise<string> {
  const answer = /^(\d+) (\d+) (".+")$/.exec(await run({ command, args: [...args, "-I", "-c", PROBE] }, cwd));
  if (!answer?.[3]) {
    throw new Error("is not Python");
  }
  if (Number(answer[1]) * 100 + Number(answer[2]) < 311) {
    throw new Error(`is Python ${answer[1]}.${answer[2]}`);
  }
  return JSON.parse(answer[3]) as string;
}

/** How to start the server. A setting that does not work is an error, which says what to do. */
export async function findServer(context: vscode.ExtensionContext, log: vscode.LogOutputChannel): Promise<Command> {
  const cwd = context.extensionPath;
  const installed = pathSetting("serverPath");
  if (installed) {
    const version = await run({ command: installed, args: ["--version"] }, cwd).catch((error: Error) => {
      throw new Error(`${installed} (${error.message}) cannot be the server. Correct or clear mergeLs.serverPath.`);
    });
    if (!version.startsWith("merge-ls ")) {
      const remedy = version.startsWith("Python") ? "A Python belongs in mergeLs.python. Clear" : "Correct or clear";
      throw new Error(`${installed} is not merge-ls. ${remedy} mergeLs.serverPath.`);
    }
    log.info(`Using ${version} at ${installed}`);
    return { command: installed, args: ["serve"] };
  }
  const launcher = ["-I", "-S", context.asAbsolutePath("bundled/launcher.py"), "serve"];
  const chosen = pathSetting("python");
  for (const candidate of chosen ? [{ command: chosen, args: [] }] : candidates()) {
    try {
      const python = await probe(candidate, cwd);
      log.info(`Running the bundled server with ${python}`);
      return { command: python, args: launcher };
    } catch (error) {
      const reason = (error as Error).message;
      if (chosen) {
        const remedy = "Correct or clear mergeLs.python.";
        throw new Error(`merge-ls needs Python 3.11 or newer. ${remedy} Tried ${chosen} (${reason}).`, {
          cause: error,
        });
      }
      log.info(`${candidate.command}: ${reason}`);
    }
  }
  log.info(`Running the bundled server on Pyodide, in Node ${process.versions.node}. Python 3.11 or newer is faster.`);
  return {
    command: process.execPath,
    args: [context.asAbsolutePath("bundled/pyodide/main.js"), "serve"],
    env: { ...process.env, ELECTRON_RUN_AS_NODE: "1" },
  };
}
