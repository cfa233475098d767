// Starts Pyodide, and hands pyodide_launcher.py what WebAssembly cannot do for itself.
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { type MessagePort, receiveMessageOnPort, workerData } from "node:worker_threads";
import { loadPyodide } from "pyodide";
import { findProgram } from "../programs";
import { mountDisk, realPath } from "./disk";
import type { Input, Output } from "./main";

const { port, isTerminal } = workerData as { port: MessagePort; isTerminal: boolean };
const bundled = path.dirname(__dirname);
const arrived: Input[] = [];

function send(output: Output): void {
  port.postMessage(output);
}

/** Pyodide does not know Node's own kind of bytes. */
function plain(bytes: Buffer): Uint8Array {
  return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
}

function writer(stream: "stdout" | "stderr") {
  return (bytes: Uint8Array): number => {
    // A copy, because these are a view of all of Python's memory.
    send({ stream, bytes: bytes.slice() });
    return bytes.length;
  };
}

/** All input since the last call, without waiting. Undefined when no more will come. */
function receive(): Uint8Array | undefined {
  for (let next = receiveMessageOnPort(port); next; next = receiveMessageOnPort(port)) {
    arrived.push(next.message as Input);
  }
  if (arrived[0] === null) {
    return undefined;
  }
  const end = arrived.includes(null) ? arrived.indexOf(null) : arrived.length;
  return plain(Buffer.concat(arrived.splice(0, end) as Uint8Array[]));
}

function listen(onArrival: () => void): void {
  port.on("message", (input: Input) => {
    arrived.push(input);
    onArrival();
  });
}

/** Undefined if git cannot be started. */
function runGit(args: string[], cwd: string, env: Record<string, string>, input: Uint8Array) {
  const git = findProgram(process.platform === "win32" ? "git.exe" : "git");
  const done = git ? spawnSync(git, args, { cwd, env, input, maxBuffer: Infinity, windowsHide: true }) : undefined;
  if (!done || done.error) {
    return undefined;
  }
  return { status: done.status ?? 1, output: plain(done.stdout), errors: plain(done.stderr) };
}

async function main(): Promise<number> {
  const pyodide = await loadPyodide({ indexURL: __dirname });
  pyodide.setStdout({ write: writer("stdout"), isatty: isTerminal });
  pyodide.setStderr({ write: writer("stderr") });
  mountDisk(pyodide);
  const facts = { args: process.argv.slice(2), cwd: process.cwd(), env: process.env, platform: process.platform };
  const host = { facts: JSON.stringify({ ...facts, bundled }), receive, listen, realPath, runGit };
  pyodide.registerJsModule("node_host", host);
  const launcher = fs.readFileSync(path.join(bundled, "pyodide_launcher.py"), "utf8");
  pyodide.runPython(launcher, { filename: "pyodide_launcher.py" });
  return (await pyodide.runPythonAsync("await launch()")) as number;
}

void main().then((status) => send({ status }));
