import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { pathSetting } from "./settings";

export interface Command {
  command: string;
  args: string[];
}

const PROBE = "import sys; print('%d %d %s' % (sys.version_info[0], sys.version_info[1], sys.executable))";
const VERSIONS = ["3.15", "3.14", "3.13", "3.12", "3.11"];

function candidates(): Command[] {
  const plain = (command: string) => ({ command, args: [] });
  if (process.platform === "win32") {
    return [{ command: "py", args: ["-3"] }, plain("python"), plain("python3")];
  }
  // An editor that is started from a launcher often has a shorter PATH than a shell.
  const usual = ["/opt/homebrew/bin", "/usr/local/bin", "/usr/bin"].map((folder) => `${folder}/python3`);
  return ["python3", "python", ...VERSIONS.map((version) => `python${version}`), ...usual].map(plain);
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
  const answer = /^(\d+) (\d+) (.+)$/.exec(await run({ command, args: [...args, "-I", "-c", PROBE] }, cwd));
  if (!answer?.[3]) {
    throw new Error("is not Python");
  }
  if (Number(answer[1]) * 100 + Number(answer[2]) < 311) {
    throw new Error(`is Python ${answer[1]}.${answer[2]}`);
  }
  return answer[3];
}

/** How to start the server. If there is no way, the error says what was tried and what to do. */
export async function findServer(context: vscode.ExtensionContext, log: vscode.LogOutputChannel): Promise<Command> {
  const cwd = context.extensionPath;
  const installed = pathSetting("serverPath");
  if (installed) {
    const version = await run({ command: installed, args: ["--version"] }, cwd).catch((error: Error) => {
      throw new Error(`${installed} (${error.message}) cannot be the server. Correct or clear mergeLs.serverPath.`);
    });
    log.info(`Using ${version} at ${installed}`);
    return { command: installed, args: ["serve"] };
  }
  const chosen = pathSetting("python");
  const tried = new Map<string, string[]>();
  for (const candidate of chosen ? [{ command: chosen, args: [] }] : candidates()) {
    try {
      const python = await probe(candidate, cwd);
      log.info(`Running the bundled server with ${python}`);
      return { command: python, args: ["-I", "-S", context.asAbsolutePath("bundled/launcher.py"), "serve"] };
    } catch (error) {
      const reason = (error as Error).message;
      log.info(`${candidate.command}: ${reason}`);
      tried.set(reason, [...(tried.get(reason) ?? []), candidate.command]);
    }
  }
  const attempts = [...tried].map(([reason, commands]) => `${commands.join(", ")} (${reason})`).join("; ");
  const remedy = chosen ? "Correct or clear mergeLs.python." : "Install one, or set mergeLs.python.";
  throw new Error(`merge-ls needs Python 3.11 or newer. ${remedy} Tried ${attempts}.`);
}
