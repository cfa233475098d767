// The `merge-ls` command on Pyodide: `node main.js ARGUMENTS`.
// Python has a thread of its own, so that input arrives and output leaves while it is busy.
import * as path from "node:path";
import { MessageChannel, Worker } from "node:worker_threads";

/** Bytes for one of the process's streams, or the status to end with. */
export type Output = { stream: "stdout" | "stderr"; bytes: Uint8Array } | { status: number };
/** Bytes of standard input. Null is its end. */
export type Input = Uint8Array | null;

// Python's limit of 1,000 calls must be reached before the thread's own.
const STACK_MEGABYTES = 32;
const CLEAN_UP_MILLISECONDS = 2000;

const { port1: python, port2: port } = new MessageChannel();
const worker = new Worker(path.join(__dirname, "worker.js"), {
  argv: process.argv.slice(2),
  workerData: { port, isTerminal: process.stdout.isTTY === true },
  transferList: [port],
  resourceLimits: { stackSizeMb: STACK_MEGABYTES },
});

function exit(status: number): void {
  process.stdout.write("", () => process.exit(status));
}

python.on("message", (output: Output) => {
  if ("status" in output) {
    exit(output.status);
  } else {
    process[output.stream].write(output.bytes);
  }
});
worker.on("error", (error) => {
  console.error(error);
  exit(70);
});
// The reader has gone, as `head` does.
process.stdout.on("error", () => process.exit(0));

if (process.argv[2] === "serve") {
  const send = (input: Input) => python.postMessage(input);
  process.stdin.on("data", send).on("end", () => send(null));
  for (const signal of ["SIGTERM", "SIGHUP"]) {
    process.on(signal, () => {
      send(null);
      setTimeout(() => process.exit(1), CLEAN_UP_MILLISECONDS);
    });
  }
}
