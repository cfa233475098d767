// Builds merge-ls.vsix. Set PYTHON to choose the Python whose pip fetches the server's libraries.
import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync, statSync, writeFileSync } from "node:fs";
import process from "node:process";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";
import { loadPyodide } from "pyodide";
import { notices } from "./notices.mjs";

const MOST_BYTES = 15_000_000;

const python = process.env.PYTHON ?? (process.platform === "win32" ? "python" : "python3");
execFileSync(python, ["scripts/bundle.py"], { stdio: "inherit" });

const options = { bundle: true, minify: true, platform: "node", target: "node20", metafile: true };
const builds = await Promise.all([
  build({ ...options, entryPoints: ["src/extension.ts"], outfile: "dist/extension.js", external: ["vscode"] }),
  build({
    ...options,
    entryPoints: ["src/pyodide/main.ts", "src/pyodide/worker.ts"],
    outdir: "bundled/pyodide",
    // Pyodide loads this package for its sockets, and the server has no use for any.
    alias: { ws: "node:util" },
  }),
  build({
    ...options,
    entryPoints: ["webview/main.ts", "webview/style.css"],
    outdir: "dist/webview",
    platform: "browser",
    target: "es2022",
  }),
]);
writeFileSync("ThirdPartyNotices.txt", notices(builds.flatMap(({ metafile }) => Object.keys(metafile.inputs))));

for (const name of ["pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json"]) {
  copyFileSync(`node_modules/pyodide/${name}`, `bundled/pyodide/${name}`);
}
const pyodide = await loadPyodide();
pyodide.mountNodeFS("/bundled", "bundled");
pyodide.runPython(readFileSync("scripts/precompile.py", "utf8"));

// An extension's page loads pictures only over HTTPS. Without an address for them, none is better than a broken one.
const images = process.env.IMAGES_URL;
const readme = readFileSync("README.md", "utf8").replace(/^!\[.*\]\(.*\)$/gm, (picture) =>
  images ? picture.replace("../docs/images", images) : "",
);
writeFileSync("dist/README.md", readme);

await createVSIX({
  packagePath: "merge-ls.vsix",
  readmePath: "dist/README.md",
  dependencies: false,
  allowMissingRepository: true,
  skipLicense: true,
});
if (statSync("merge-ls.vsix").size > MOST_BYTES) {
  throw new Error(`merge-ls.vsix is larger than ${MOST_BYTES} bytes`);
}
