// Seeded extract files of any size.
import { createHash } from "node:crypto";
import {
  closeSync,
  createReadStream,
  createWriteStream,
  openSync,
  renameSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import iconv from "iconv-lite";

const ROWS_A_WRITE = 10_000;

/** A random 32-bit number that depends only on its arguments. */
export function randomOf(id, salt) {
  let bits = Math.imul(id, 0x9e3779b1) + Math.imul(salt + 1, 0x85ebca77);
  for (let round = 0; round < 3; round++) bits = Math.imul(bits ^ (bits >>> 15), 0x2c1b3c6d);
  return (bits ^ (bits >>> 15)) >>> 0;
}

export const dateOf = (day) => new Date(Date.UTC(2020, 0, 1 + day)).toISOString().slice(0, 10);

export async function writeExtract(path, { entity = "CUSTOMER", day, shape, ids, versionOf = () => 0 }) {
  const spell = shape.quoted ? (text) => `"${text}"` : (text) => text;
  const lineOf = (id) =>
    shape.columns.map(({ cell }, i) => spell(cell(id, randomOf(id, i), versionOf(id)))).join(shape.delimiter);
  const manifest = (hash) => `${entity}|${dateOf(day)}|${ids.length}|${hash}\n`;
  const [fd, hash] = [openSync(path, "w"), createHash("sha256")];
  function put(lines) {
    const bytes = iconv.encode(`${lines.join("\n")}\n`, shape.settings?.encoding ?? "utf8");
    hash.update(bytes);
    writeFileSync(fd, bytes);
  }
  writeSync(fd, manifest("0".repeat(64)));
  put([shape.columns.map(({ name }) => name).join(shape.delimiter)]);
  for (let at = 0; at < ids.length; at += ROWS_A_WRITE) put(Array.from(ids.subarray(at, at + ROWS_A_WRITE), lineOf));
  writeSync(fd, manifest(hash.digest("hex")), 0);
  closeSync(fd);
  if (!shape.gzip) return path;
  await pipeline(createReadStream(path), createGzip(), createWriteStream(`${path}.gz`));
  renameSync(`${path}.gz`, path);
  return path;
}

export const idsUpTo = (count) => Int32Array.from({ length: count }, (_, i) => i + 1);

function shuffle(ids, salt) {
  for (let i = ids.length - 1; i > 0; i--) {
    const j = randomOf(i, salt) % (i + 1);
    [ids[i], ids[j]] = [ids[j], ids[i]];
  }
}

/**
 * Writes a snapshot for each share in `changed`, after a first one. Each day that share of rows changes;
 * on the last, 0.5% also go and 1% are new. Returns each one's path, date and the counts that it must give.
 */
export async function writeSnapshots(folder, { shape, rows, shuffled = false, changed = [0.02] }) {
  const versions = new Uint8Array(2 * rows + 1);
  const days = [];
  for (const [day, share] of [0, ...changed].entries()) {
    const isLast = day === changed.length;
    const inserted = day === 0 ? rows : isLast ? Math.floor(rows / 100) : 0;
    const ids = isLast
      ? idsUpTo(rows + inserted).filter((id) => id > rows || randomOf(id, -1) % 200 > 0)
      : idsUpTo(rows);
    let updated = 0;
    for (const id of ids) {
      if (id > rows || randomOf(id, -2 - day) >= share * 2 ** 32) continue;
      versions[id]++;
      updated++;
    }
    if (shuffled) shuffle(ids, day);
    const path = await writeExtract(`${folder}/day${day}.txt`, { day, shape, ids, versionOf: (id) => versions[id] });
    days.push({
      path,
      date: dateOf(day),
      counts: { inserted, updated, deleted: day === 0 ? 0 : rows + inserted - ids.length },
    });
  }
  return days;
}
