// The checksum and marker files that lie beside every sample.
import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { checksumProblem } from "../../format/delivery/checksum.js";
import type { Companion } from "../../format/delivery/companions.js";
import { pgpSpellings, withoutPgpEnding } from "../../pgp/names.js";
import { DEFAULT_LIMITS } from "../../spec/limits.js";

const NAMES: Record<Companion, RegExp> = {
  checksum: /\.(md5|sha1|sha256)(sum)?$|\.(sum|checksum|hash)$|^(md5|sha1|sha256)sums?(\.txt)?$/i,
  done: /\.(done|ok|ready|rdy|trg|trigger|complete|flag)$|^_?(success|done|ready)$/i,
};
/** Room for the sums of 10,000 parts. A larger file is data, whatever it is called. */
const MOST_BYTES = 2 * 2 ** 20;

export function companionKind(path: string): Companion | undefined {
  const kind = (["checksum", "done"] as const).find((each) => NAMES[each].test(basename(path)));
  return kind && (statSync(path, { throwIfNoEntry: false })?.size ?? Infinity) <= MOST_BYTES ? kind : undefined;
}

/** A sample, and what each placeholder of its name stands for. */
interface Spelt {
  path: string;
  /** Another path for a PGP file. */
  contentPath: string;
  /** Whether its name in an inbox holds a folder. */
  isInFolder: boolean;
  placeholders: [text: string, placeholder: string][];
}

export interface Companions extends Partial<Record<Companion, string>> {
  /** The samples that do not match their checksums. */
  unproved: string[];
}

export async function companionsOf(samples: Spelt[]): Promise<Companions> {
  const candidates = companionsIn(dirname(samples[0]!.path));
  /** A pattern that gives a file beside each sample, and those files. */
  const shared = (kind: Companion) =>
    candidates
      .flatMap((name) => (NAMES[kind].test(name) && patternOf(name, samples[0]!)) || [])
      .map((pattern) => ({ pattern, names: samples.map((sample) => spellingBeside(sample, filled(pattern, sample))) }))
      .find(({ names }) => names.every((name, at) => existsSync(join(dirname(samples[at]!.path), name))));

  const [checksum, done] = [shared("checksum"), shared("done")?.pattern];
  const unproved: string[] = [];
  for (const [at, name] of checksum?.names.entries() ?? []) {
    const { path, contentPath } = samples[at]!;
    const stated = { name, path: join(dirname(path), name) };
    const problem = await checksumProblem(
      { name: basename(path), path, ...(contentPath !== path && { decryptedPath: contentPath }) },
      stated,
      DEFAULT_LIMITS,
    );
    // It is some other kind of sum, such as a CRC.
    if (problem && problem.code !== "hash-mismatch") return { done, unproved: [] };
    if (problem) unproved.push(`${basename(path)} will be quarantined: it does not match ${name}.`);
  }
  return { checksum: checksum?.pattern, done, unproved };
}

function spellingBeside({ path }: Spelt, name: string): string {
  return pgpSpellings(name).find((spelt) => existsSync(join(dirname(path), spelt))) ?? name;
}

/** A folder that can be entered may still not be listed. */
function companionsIn(folder: string): string[] {
  try {
    return readdirSync(folder).filter((name) => !name.startsWith(".") && companionKind(join(folder, name)));
  } catch {
    return [];
  }
}

/** Null for a file that goes with some other sample, or some other feed. */
function patternOf(name: string, { path, isInFolder, placeholders }: Spelt): string | null {
  const own = basename(path);
  const start = [own, withoutPgpEnding(own)].find((each) => name.startsWith(`${each}.`));
  if (start) return `{name}${name.slice(start.length)}`;
  // A fixed name can stand for a delivery only where each has a folder of its own.
  if (!/\.(?!txt$)/i.test(name)) return isInFolder ? name : null;
  const stem = name.slice(0, name.lastIndexOf("."));
  if (!own.includes(stem) || /[{}*]/.test(stem)) return null;
  let pattern = stem;
  for (const [text, placeholder] of placeholders)
    pattern = pattern.replace(new RegExp(`(?<!\\d)${text.replaceAll(".", "\\.")}(?!\\d)`), placeholder);
  return pattern === stem ? null : pattern + name.slice(stem.length);
}

function filled(pattern: string, { path, placeholders }: Spelt): string {
  const all: Spelt["placeholders"] = [...placeholders, [basename(path), "{name}"]];
  return all.reduce((name, [text, placeholder]) => name.replace(placeholder, () => text), pattern);
}
