// An SFTP server with the habits of those that are not OpenSSH: passwords, short answers to reads, and no extensions.
// Its files are in memory. One in the folder `mailbox` goes as soon as it has been read.
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { posix } from "node:path";
import ssh2, { type Attributes, type AuthContext, type SFTPWrapper } from "ssh2";
import { onTestFinished } from "vitest";
import { sshFingerprint } from "../../src/creds/key-file.js";

const { STATUS_CODE: STATUS, OPEN_MODE } = ssh2.utils.sftp;
const MOST_BYTES_READ = 10_007;

/** Call it inside a test. `passwords` are those that it has been sent. */
export async function startPlainSftp(password: string, ways: ("password" | "keyboard-interactive")[]) {
  const files = new Map<string, Buffer>();
  const passwords: string[] = [];
  const key = ssh2.utils.generateKeyPairSync("ecdsa", { bits: 256 });

  function authenticate(context: AuthContext): void {
    const judge = (given: string) => (
      passwords.push(given),
      given === password ? context.accept() : context.reject(ways)
    );
    if (context.method === "password") judge(context.password);
    else if (context.method === "keyboard-interactive") context.prompt("Password:", ([given]) => judge(given!));
    else context.reject(ways);
  }

  function serve(sftp: SFTPWrapper): void {
    const attributes = (path: string) =>
      ({
        mode: files.has(path) ? 0o100644 : 0o40755,
        size: files.get(path)?.length ?? 0,
        atime: 1,
        mtime: 1,
      }) as Attributes;
    let isListed = false;
    sftp.on("STAT", (id, path) =>
      files.has(path) || !path.includes(".") ? sftp.attrs(id, attributes(path)) : sftp.status(id, STATUS.NO_SUCH_FILE),
    );
    sftp.on("OPENDIR", (id, path) => ((isListed = false), sftp.handle(id, Buffer.from(path))));
    sftp.on("READDIR", (id, handle) => {
      const own = [...files.keys()].filter((path) => path.startsWith(`${handle}/`));
      const entryOf = (path: string) => ({
        filename: path.slice(handle.length + 1),
        longname: "",
        attrs: attributes(path),
      });
      if (isListed || own.length === 0) sftp.status(id, STATUS.EOF);
      else sftp.name(id, own.map(entryOf));
      isListed = true;
    });
    sftp.on("OPEN", (id, path, flags) => {
      if (flags & OPEN_MODE.TRUNC) files.set(path, Buffer.alloc(0));
      if (files.has(posix.normalize(path))) sftp.handle(id, Buffer.from(path));
      else sftp.status(id, STATUS.NO_SUCH_FILE);
    });
    sftp.on("READ", (id, handle, offset, length) => {
      const bytes = files.get(String(handle))!.subarray(offset, offset + Math.min(length, MOST_BYTES_READ));
      if (bytes.length > 0) sftp.data(id, bytes);
      else sftp.status(id, STATUS.EOF);
    });
    sftp.on("WRITE", (id, handle, offset, bytes) => {
      const before = files.get(String(handle))!;
      const after = Buffer.concat([before], Math.max(before.length, offset + bytes.length));
      bytes.copy(after, offset);
      files.set(String(handle), after);
      sftp.status(id, STATUS.OK);
    });
    sftp.on("RENAME", (id, from, to) => {
      if (files.has(to)) return sftp.status(id, STATUS.FAILURE);
      files.set(to, files.get(from)!).delete(from);
      sftp.status(id, STATUS.OK);
    });
    sftp.on("REMOVE", (id, path) => sftp.status(id, files.delete(path) ? STATUS.OK : STATUS.NO_SUCH_FILE));
    sftp.on("CLOSE", (id, handle) => {
      if (String(handle).startsWith("mailbox/")) files.delete(String(handle));
      sftp.status(id, STATUS.OK);
    });
  }

  const server = new ssh2.Server({ hostKeys: [key.private] }, (client) => {
    client.on("error", () => {}).on("authentication", authenticate);
    client.on("session", (accept) => accept().on("sftp", (start) => serve(start())));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());

  const url = `sftp://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const hostKey = sshFingerprint(Buffer.from(key.public.split(" ")[1]!, "base64"));
  return { files, passwords, connection: { url, creds: "far", hostKey } };
}
