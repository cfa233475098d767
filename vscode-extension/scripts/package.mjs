// Builds merge-ls.vsix. Set PYTHON to choose the Python whose pip fetches the server's libraries.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import process from "node:process";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const python = process.env.PYTHON ?? (process.platform === "win32" ? "python" : "python3");
execFileSync(python, ["scripts/bundle.py"], { stdio: "inherit" });

await build({
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.js",
  bundle: true,
  minify: true,
  platform: "node",
  target: "node20",
  external: ["vscode"],
});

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
