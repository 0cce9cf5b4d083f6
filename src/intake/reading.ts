// How a home's files are read, and what is kept of their manifests.
import { createHash } from "node:crypto";
import { erasuresOf, hasWrittenCopy } from "../control/erasures.js";
import type { FileRecord } from "../control/files.js";
import { keyringOf, pgpFingerprintsOf, signingKeyOf } from "../creds/keyring.js";
import type { Manifest, ReadSettings } from "../format/extract.js";
import type { OpeningHome } from "../format/opening/opening.js";
import type { Home } from "../home/home.js";
import type { EntitySpec, Specs } from "../spec/entity-spec.js";

export function readSettingsOf(home: Home): ReadSettings {
  return {
    limits: home.settings.limits,
    signingKey: (name) => signingKeyOf(home, name),
    pgpFingerprints: (name) => pgpFingerprintsOf(home, name),
    erasures: () => erasuresOf(home),
    hasWrittenCopy: (digest) => hasWrittenCopy(home, digest),
  };
}

export function openingHomeOf(home: Home): OpeningHome {
  let keyring: ReturnType<typeof keyringOf> | undefined;
  return { dir: home.dir, settings: home.settings, keyring: () => (keyring ??= keyringOf(home)) };
}

/** The fields of a record that its manifest gives. */
export function statedBy(
  manifest: Partial<Manifest> | null,
): Pick<FileRecord, "entity" | "source" | "date" | "sequence" | "manifest"> {
  const { entity = null, source = null, date = null, from = null, count = null, hash = null } = manifest ?? {};
  const hashText = hash && (hash.kind === "sum" ? `sum:${hash.column}=${hash.total}` : `${hash.kind}:${hash.hex}`);
  return {
    entity,
    source,
    date,
    sequence: manifest?.sequence ?? null,
    manifest: manifest && { from, count, hash: hashText },
  };
}

const digests = new WeakMap<object, string>();

/** Tells whether what was learnt about a file under these specs still stands. */
export function digestOf(specs: Specs | EntitySpec): string {
  if (!digests.has(specs)) {
    const text = JSON.stringify("entities" in specs ? [...specs.entities] : specs);
    digests.set(specs, createHash("sha256").update(text).digest("base64url").slice(0, 16));
  }
  return digests.get(specs)!;
}
