// Where a written extract goes. A file appears whole or not at all.
import { randomUUID } from "node:crypto";
import { statSync } from "node:fs";
import { open, rename, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { syncFolder } from "../system/disk.js";
import { UsageError } from "../values/errors.js";

export type Output = string | Writable;

export const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

/** Refuses, before any work is done, a path that an admin mistyped. */
export function checkOutput(out: Output): void {
  if (typeof out !== "string") return;
  if (isFolder(out)) throw new UsageError(`${out} is a folder. Name a file.`);
  const folder = /[/\\]$/.test(out) ? out : dirname(out);
  if (!isFolder(folder)) throw new UsageError(`There is no folder ${folder}.`);
}

/** A name that inboxes leave alone, on the same disk as the output. */
function draftPath(out: Output): string {
  return join(typeof out === "string" ? dirname(out) : tmpdir(), `.gateway-${randomUUID()}.tmp`);
}

async function writeNew(path: string, chunks: AsyncIterable<Buffer>, { final }: { final: boolean }): Promise<void> {
  const handle = await open(path, "wx", final ? 0o666 : 0o600);
  try {
    for await (const chunk of chunks) await handle.writeFile(chunk);
    if (final) await handle.sync();
  } finally {
    await handle.close();
  }
}

/** A manifest comes first but is known last, so a body that can be read only once waits in a file. */
export async function withSpool<T>(
  out: Output,
  chunks: AsyncIterable<Buffer>,
  use: (path: string) => Promise<T>,
): Promise<T> {
  const path = draftPath(out);
  try {
    await writeNew(path, chunks, { final: false });
    return await use(path);
  } finally {
    await rm(path, { force: true });
  }
}

/** A stream is left open. A file is written as `draft`, which must not exist, and then renamed. */
export async function deliver(out: Output, chunks: AsyncIterable<Buffer>, draft = draftPath(out)): Promise<void> {
  if (typeof out !== "string") return pipeline(chunks, out, { end: false });
  try {
    await writeNew(draft, chunks, { final: true });
    await rename(draft, out);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
  await syncFolder(dirname(out));
}
