// Whether each PGP key that a setting, a spec or a job names can do what it is named for.
import { encrypterOf, pgpFingerprintsOf } from "../../creds/keyring.js";
import { pgpKeysOf } from "../../creds/store.js";
import { storedCredential, storedCredentials } from "../../control/credentials.js";
import type { Home } from "../../home/home.js";
import type { KeyUse } from "../../pgp/keys.js";
import type { EntitySpec, Specs } from "../../spec/entity-spec.js";
import type { Jobs } from "../../spec/jobs/job-spec.js";
import { UsageError } from "../../values/errors.js";

interface KeyCheck {
  name: string;
  /** Throws what is wrong, and how to mend it. */
  check(): Promise<unknown>;
  /** What it shows if it passes. */
  shows: string;
}

export function pgpChecks(home: Home, { specs, jobs }: Jobs & { specs: Specs }): KeyCheck[] {
  const signers = [...specs.entities.values()].flatMap(({ signedBy }) =>
    signedBy && pgpFingerprintsOf(home, signedBy) ? signedBy : [],
  );
  const steps = [...jobs.values()].flatMap((job) => job.steps);
  const receivers = steps.flatMap((step) => (step.kind === "export" && step.encryptTo) || []);
  const each = (names: string[], shows: string, check: (name: string) => Promise<unknown>) =>
    [...new Set(names)].map((name) => ({ name: `PGP key ${name}`, shows, check: () => check(name) }));
  return [
    ...each(home.settings.pgp.keys, "It decrypts files.", (name) => checkUse(home, name, "encrypt")),
    ...each(signers, "It checks signatures.", (name) => checkUse(home, name, "sign")),
    ...each(receivers, "Exports can be encrypted for it.", (name) => encrypterOf(home, name)),
  ];
}

/** An expired key still opens the files that were made in its time, and its expiry has a warning of its own. */
async function checkUse(home: Home, name: string, use: KeyUse): Promise<void> {
  const armoured = pgpKeysOf(home, name, use === "encrypt" ? "pgp-private" : "pgp-public");
  const { lastExpiry, readPgpKeys } = await import("../../pgp/keys.js");
  if ((await lastExpiry(await readPgpKeys(armoured), use)) !== null) return;
  throw new UsageError(
    `The PGP key "${name}" has no part that may ${use}. Store one that has: gateway creds set ${name} --file KEY`,
  );
}

export function pgpWarnings(home: Home, specs: Specs): string[] {
  const listed = home.settings.pgp.keys.map((name) => name.toLowerCase());
  const unlisted = storedCredentials(home)
    .filter(({ kind, name }) => kind === "pgp-private" && !listed.includes(name.toLowerCase()))
    .map(
      ({ name }) =>
        `"${name}" is a private PGP key that decrypts nothing. Add it to pgp.keys in gateway.yaml, or remove it.`,
    );
  const withoutManifest = ({ manifest, convert }: EntitySpec) =>
    manifest?.name && !manifest.sidecar && !manifest.checksum && !manifest.done && !convert;
  const unsignable = [...specs.entities.values()]
    .filter((spec) => withoutManifest(spec) && storedCredential(home, spec.signedBy ?? "")?.kind === "secret")
    .map(
      ({ file, signedBy }) =>
        `${file} knows its files by name, and "${signedBy}" is a shared secret, which signs only a manifest. ` +
        "Add manifest.sidecar, or name the sender's PGP key.",
    );
  return [...unlisted, ...unsignable];
}
