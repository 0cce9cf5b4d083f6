import { existsSync } from "node:fs";
import type { Readable, Writable } from "node:stream";
import { parseDates } from "../format/manifest.js";
import { checkOutput, isFolder } from "../format/output.js";
import { stampFile, StampRefusal, type StampOptions } from "../format/write.js";
import { isHome, openHome } from "../home/home.js";
import { readSettingsOf } from "../intake/reading.js";
import { readSpecs } from "../spec/read-specs.js";
import { readSettings } from "../spec/settings.js";
import { UsageError } from "../values/errors.js";
import { parseFeed } from "../values/feed.js";

export interface StampRequest {
  /** `ENTITY` or `ENTITY@SOURCE`. */
  entity: string;
  source?: string;
  /** A date, or `FROM..TO`. */
  date: string;
  hash?: "xxh64" | "sha256";
  /** False for a file that rightly lacks its spec's trailer, as mended rejects do. */
  trailer?: boolean;
  /** Where this is a home with a spec for the entity, the file is counted and signed as that spec says. */
  homeDir?: string;
}

export async function stamp(input: string | Readable, out: string | Writable, request: StampRequest) {
  const named = parseFeed(request.entity);
  const source = request.source?.trim().toUpperCase() ?? named.source;
  if (named.source !== null && named.source !== source)
    throw new UsageError("--entity and --source name different sources.");
  const dates = parseDates(request.date);
  if (!dates) {
    throw new UsageError(
      `"${request.date}" is not a date. Write YYYY-MM-DD or YYYYMMDD, or FROM..TO, earlier date first.`,
    );
  }
  if (typeof input === "string" && !existsSync(input)) throw new UsageError(`There is no file ${input}.`);
  if (typeof input === "string" && isFolder(input)) throw new UsageError(`${input} is a folder. Name a file.`);
  checkOutput(out);

  const manifest = { entity: named.entity, source, ...dates };
  const options = { hash: request.hash, ...fromHome(request.homeDir, named.entity) };
  if (request.trailer === false && options.spec?.manifest)
    options.spec = { ...options.spec, manifest: { ...options.spec.manifest, trailer: [] } };
  const { count } = await stampFile(input, out, manifest, options).catch((error: unknown) => {
    if (!(error instanceof StampRefusal) || error.problem.cause !== "no trailer") throw error;
    throw new UsageError(`${error.message} If it rightly has none, as mended rejects do, add --no-trailer.`);
  });
  return { ...manifest, count };
}

function fromHome(dir: string | undefined, entity: string): StampOptions {
  if (dir === undefined || !isHome(dir)) return {};
  const settings = readSettings(dir);
  const spec = readSpecs(dir, settings).entities.get(entity);
  const signingKey = spec?.signedBy && readSettingsOf(openHome(dir)).signingKey(spec.signedBy);
  return { spec, limits: settings.limits, signingKey };
}
