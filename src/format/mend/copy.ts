// An admin's copy of a file. It is for the original's feed and date, and is held to no count, hash or total.
import { type EntitySpec, specsOfOne } from "../../spec/entity-spec.js";
import type { Extract, ExtractFile, Manifest, ReadSettings } from "../extract.js";
import { identify } from "../identify.js";

/** What a copy's own manifest line says, if it has one. `name` is the original's. */
export async function manifestInCopy(
  file: Pick<ExtractFile, "name" | "path">,
  spec: EntitySpec,
  settings: ReadSettings,
): Promise<Partial<Manifest> | null> {
  const identity = await identify({ name: file.name, path: file.path }, specsOfOne(spec), settings);
  const stated = identity.extract ? identity.extract.manifest : identity.manifest;
  return stated?.line ? stated : null;
}

/** `file` is the original, with a mend that has a copy. */
export async function identifyCopy(
  { name, mend, recorded }: ExtractFile,
  spec: EntitySpec,
  settings: ReadSettings,
): Promise<Extract> {
  const { path, heading } = mend!.copy!;
  const line = (await manifestInCopy({ name, path }, spec, settings))?.line ?? null;
  return { file: { name, path, mend, recorded }, spec, manifest: { ...heading, count: null, hash: null, line } };
}

/** A delivery with files of mended rejected rows after its own, as further parts. */
export async function withAdded(
  extract: Extract,
  added: ExtractFile[],
  folder: ExtractFile,
  settings: ReadSettings,
): Promise<Extract> {
  if (added.length === 0) return extract;
  const { file, manifest, checksum, parts = [{ file, manifest, checksum }], ...rest } = extract;
  const more = [];
  for (const each of added)
    more.push(await identifyCopy({ ...each, recorded: folder.recorded }, extract.spec, settings));
  return {
    ...rest,
    file: folder,
    manifest: { ...manifest, count: null, hash: null, line: null },
    parts: [...parts, ...more.map(({ file, manifest }) => ({ file, manifest }))],
  };
}
