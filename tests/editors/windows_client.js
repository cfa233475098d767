// Runs in Windows' Node: starts the server as VS Code does, and writes down what it answers.
// usage: node windows_client.js MAIN.JS, in a folder that holds the kiosk example.
const { spawn } = require("node:child_process");
const fs = require("node:fs");
const { pathToFileURL } = require("node:url");

const server = spawn(process.execPath, [process.argv[2], "serve"], { stdio: ["pipe", "pipe", "inherit"] });
const received = [];
let unread = Buffer.alloc(0);
let onMessage = () => {};
let requests = 0;

server.on("exit", (status) => process.exit(status));
server.stdout.on("data", (chunk) => {
  unread = Buffer.concat([unread, chunk]);
  for (let start; (start = unread.indexOf("\r\n\r\n") + 4) > 3; ) {
    const end = start + Number(/\d+/.exec(unread.subarray(0, start))[0]);
    if (unread.length < end) {
      break;
    }
    received.push(JSON.parse(unread.subarray(start, end)));
    unread = unread.subarray(end);
    onMessage();
  }
});

function send(message) {
  const body = JSON.stringify({ jsonrpc: "2.0", ...message });
  server.stdin.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
}

async function first(wanted) {
  while (!received.some(wanted)) {
    await new Promise((resolve) => (onMessage = resolve));
  }
  return received.find(wanted);
}

async function request(method, params) {
  const id = ++requests;
  send({ id, method, params });
  const answer = await first((message) => message.id === id && !message.method);
  return answer.result ?? answer.error;
}

/** In VS Code's spelling, which has a small drive letter and an escaped colon. */
function uri(name) {
  return pathToFileURL(name).href.replace(/\/([A-Z]):/, (_, drive) => `/${drive.toLowerCase()}%3A`);
}

function at(word) {
  const lines = fs.readFileSync("image.yaml", "utf8").split("\n");
  const line = lines.findIndex((text) => text.includes(word));
  return { textDocument: { uri: uri("image.yaml") }, position: { line, character: lines[line].indexOf(word) + 1 } };
}

async function main() {
  const capabilities = { textDocument: { hover: { contentFormat: ["markdown"] } } };
  await request("initialize", { rootUri: uri("."), capabilities });
  send({ method: "initialized", params: {} });
  const hover = await request("textDocument/hover", at("hostname"));
  const definition = await request("textDocument/definition", at("layouts/"));
  fs.writeFileSync("by-arch/arm64.yaml", "config: {os: {hostname: other}}\r\n");
  const published = await first((message) => message.params?.diagnostics?.some((found) => found.severity === 1));
  const logged = received.filter((message) => message.method === "window/logMessage");
  fs.writeFileSync("answers.txt", JSON.stringify({ hover, definition, published: published.params, logged }));
  server.stdin.end();
}

main();
