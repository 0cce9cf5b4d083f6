// Copies a file with many requests under way at once, so that the distance to the server costs little.
// The library's own `fastGet` is not used: it leaves holes where a server answers with fewer bytes than were asked for.
import { open, type FileHandle } from "node:fs/promises";
import type { Session } from "./session.js";

/** As much as OpenSSH takes in one request. The library splits it for other servers. */
const BLOCK_BYTES = 252 * 1024;
const BLOCKS_AT_ONCE = 32;

/** Waits for all that are under way before it throws, since the caller then closes both files. */
async function inBlocks(size: number, copy: (block: Buffer, position: number) => Promise<void>): Promise<void> {
  let next = 0;
  async function copyBlocks(): Promise<void> {
    const buffer = Buffer.allocUnsafe(Math.min(BLOCK_BYTES, size));
    try {
      while (next < size) {
        const position = next;
        next += BLOCK_BYTES;
        await copy(buffer.subarray(0, size - position), position);
      }
    } finally {
      next = size;
    }
  }
  const count = Math.min(BLOCKS_AT_ONCE, Math.ceil(size / BLOCK_BYTES));
  const results = await Promise.allSettled(Array.from({ length: count }, copyBlocks));
  for (const result of results) if (result.status === "rejected") throw result.reason;
}

async function withBoth(
  { ask }: Session,
  files: { remote: string; local: string; isUpload: boolean },
  work: (remote: Buffer, local: FileHandle) => Promise<void>,
): Promise<void> {
  const local = await open(files.local, files.isUpload ? "r" : "w");
  try {
    const remote = await ask<Buffer>(files.remote, (sftp, done) =>
      sftp.open(files.remote, files.isUpload ? "w" : "r", done),
    );
    const close = () => ask(files.remote, (sftp, done) => sftp.close(remote, done));
    // A server may report a full disk only at the close.
    await work(remote, local).then(close, (error) => close().finally(() => Promise.reject(error)));
  } finally {
    await local.close();
  }
}

/** Returns whether the file had as many bytes as that. */
export async function download(session: Session, path: string, size: number, to: string): Promise<boolean> {
  let copied = 0;
  await withBoth(session, { remote: path, local: to, isUpload: false }, (remote, local) =>
    inBlocks(size, async (block, position) => {
      let filled = 0;
      while (filled < block.length) {
        const count = await session.ask<number>(path, (sftp, done) =>
          sftp.read(remote, block, filled, block.length - filled, position + filled, done),
        );
        if (!count) break;
        filled += count;
      }
      for (let written = 0; written < filled;)
        written += (await local.write(block, written, filled - written, position + written)).bytesWritten;
      copied += filled;
    }),
  );
  return copied === size;
}

export function upload(session: Session, from: string, path: string): Promise<void> {
  return withBoth(session, { remote: path, local: from, isUpload: true }, async (remote, local) => {
    await inBlocks((await local.stat()).size, async (block, position) => {
      const { bytesRead } = await local.read(block, 0, block.length, position);
      if (bytesRead < block.length) throw new Error(`${from} changed while it was being sent.`);
      await session.ask(path, (sftp, done) => sftp.write(remote, block, 0, block.length, position, done));
    });
    await session.askIfAble(path, (sftp, done) => sftp.ext_openssh_fsync(remote, done));
  });
}
