// Gives Pyodide the whole disk, under the disk's own paths.
//
// This adapts Emscripten's NODEFS, which assumes that nobody else changes the files. Its parts are no public interface,
// so Pyodide's version is pinned. On Windows a path such as `C:\a\b` reaches it as a single name in the root folder.
import * as fs from "node:fs";
import * as path from "node:path";
import type { PyodideAPI } from "pyodide";

interface Node {
  parent: Node;
  name: string;
  mount?: { type: object };
  node_ops: object;
  stream_ops: object;
  /** As it was when the node was looked up. */
  status?: fs.Stats;
  /** Of a folder that is being listed. */
  entries?: Map<string, fs.Dirent>;
}

interface Stream {
  node: Node;
  getdents?: string[];
}

interface NodeFileSystem {
  node_ops: {
    lookup(parent: Node, name: string): Node;
    getattr(node: Node): object;
    readlink(node: Node): string;
    rename(node: Node, folder: Node, name: string): void;
  };
  stream_ops: { open: (stream: Stream) => void };
  realPath(node: Node): string;
  getattr: (look: () => fs.Stats, node: Node) => object;
  tryFSOperation<T>(operation: () => T): T;
}

interface FileSystem {
  root: Node | null;
  ignorePermissions: boolean;
  filesystems: { NODEFS: NodeFileSystem; MEMFS: object };
  ErrnoError: new (code: number) => Error;
  lookupPath(path: string, options?: { parent: boolean }): { node: Node };
  open: (path: string, flags: number, mode?: number) => Stream;
  createNode(parent: Node, name: string, mode: number): Node;
  hashAddNode: (node: Node) => void;
  mount(type: NodeFileSystem, options: { root: string }, at: string): Node;
  chdir(path: string): void;
}

const ON_WINDOWS = process.platform === "win32";
const NO_SUCH_FILE = 44;
const CREATE_EXCLUSIVELY = 0o300; // Emscripten's O_CREAT | O_EXCL
const { S_IFDIR, S_IFLNK, S_IFREG } = fs.constants;

/** As Python's `os.path.realpath`: what does not exist is kept as it is written. */
export function realPath(file: string): string {
  try {
    return fs.realpathSync.native(file);
  } catch {
    const folder = path.dirname(file);
    return folder === file ? file : path.join(realPath(folder), path.basename(file));
  }
}

function pathOf(node: Node): string {
  const names = [];
  for (let at = node; at.parent !== at; at = at.parent) {
    names.unshift(at.name);
  }
  return ON_WINDOWS ? names.join("\\") || "." : `/${names.join("/")}`;
}

function childPath(parent: Node, name: string): string {
  return pathOf({ ...parent, parent, name });
}

function modeOf(entry: fs.Dirent): number {
  if (entry.isSymbolicLink()) {
    return S_IFLNK;
  }
  return entry.isDirectory() ? S_IFDIR : S_IFREG;
}

export function mountDisk(pyodide: PyodideAPI): void {
  const FS = pyodide.FS as unknown as FileSystem;
  const disk = FS.filesystems.NODEFS;
  // Pyodide's own library and devices stay in memory, and hide the system's folders of those names.
  const inMemory = new Map(["lib", "dev"].map((name) => [name, FS.lookupPath(`/${name}`).node]));
  const remember = FS.hashAddNode;
  const openFile = disk.stream_ops.open;
  const attributes = disk.getattr;
  const openPath = FS.open;

  // No node of the disk is remembered, because its file may be gone or be of another kind by the next time.
  FS.hashAddNode = (node) => {
    if (node.mount?.type === FS.filesystems.MEMFS) {
      remember(node);
    }
  };
  FS.ignorePermissions = true; // the system checks them
  disk.realPath = pathOf;

  disk.node_ops.lookup = (parent, name) => {
    const own = parent === FS.root && inMemory.get(name);
    if (own) {
      return own;
    }
    const node = Object.assign(FS.createNode(parent, name, 0), {
      node_ops: disk.node_ops,
      stream_ops: disk.stream_ops,
    });
    const listed = parent.entries?.get(name);
    if (listed) {
      return Object.assign(node, { mode: modeOf(listed) });
    }
    const status = disk.tryFSOperation(() => fs.lstatSync(pathOf(node), { throwIfNoEntry: false }));
    if (!status) {
      throw new FS.ErrnoError(NO_SUCH_FILE);
    }
    return Object.assign(node, { mode: status.mode, status });
  };

  // Each look-up makes a new node, so only the disk's own number tells that a path and an open file are the same.
  disk.getattr = (look, node) => {
    const status = disk.tryFSOperation(look);
    return { ...attributes(() => status, node), ino: status.ino };
  };
  disk.node_ops.getattr = (node) => disk.getattr(() => node.status ?? fs.lstatSync(pathOf(node)), node);

  // A listing says what kind each entry is, which spares a look at each of them.
  disk.stream_ops.open = (stream) => {
    openFile(stream);
    if (stream.node.status?.isDirectory()) {
      const entries = disk.tryFSOperation(() => fs.readdirSync(pathOf(stream.node), { withFileTypes: true }));
      stream.node.entries = new Map(entries.map((entry) => [entry.name, entry]));
      stream.getdents = [...stream.node.entries.keys()];
    }
  };

  // Emscripten creates a file open to all, follows a link in doing so, and then sets its mode regardless of the umask.
  FS.open = (file, flags, mode) => {
    if ((flags & CREATE_EXCLUSIVELY) !== CREATE_EXCLUSIVELY) {
      return openPath(file, flags, mode);
    }
    const created = childPath(FS.lookupPath(file, { parent: true }).node, path.posix.basename(file));
    disk.tryFSOperation(() => fs.closeSync(fs.openSync(created, "wx", mode)));
    return openPath(file, flags & ~CREATE_EXCLUSIVELY);
  };

  // NODEFS deletes the destination first, so that a rename would not be atomic.
  disk.node_ops.rename = (node, folder, name) => {
    disk.tryFSOperation(() => fs.renameSync(pathOf(node), childPath(folder, name)));
  };

  if (ON_WINDOWS) {
    disk.node_ops.readlink = (node) => `/${disk.tryFSOperation(() => fs.realpathSync.native(pathOf(node)))}`;
  }
  FS.root = null;
  FS.mount(disk, { root: ON_WINDOWS ? "." : "/" }, "/");
  FS.chdir(ON_WINDOWS ? "/" : process.cwd());
}
