// `spec infer` reads a PGP sample's content, which lies in a scratch folder for as long as that takes.
import { mkdirSync, renameSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { storedCredentials } from "../control/credentials.js";
import { openFiles } from "../format/opening/open-files.js";
import { SIGNATURES } from "../format/opening/folders.js";
import { signaturesOf } from "../format/proof/pgp-signature.js";
import type { Home } from "../home/home.js";
import type { OpenSample } from "../infer/infer-spec.js";
import { newScratchFolder, type ScratchFolder } from "../intake/work-folder.js";
import { pgpFormOf } from "../pgp/framing.js";
import { UsageError } from "../values/errors.js";
import { openingHomeOrNone } from "./opening-home.js";

/** `homeOf` is asked only if a sample is PGP. */
export async function withOpenedSamples<T>(
  homeOf: () => Home | null,
  use: (open: OpenSample) => Promise<T>,
): Promise<T> {
  let scratch: ScratchFolder | undefined;
  let count = 0;

  async function open(path: string): ReturnType<OpenSample> {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile() || !pgpFormOf(path)) return { path };
    const [name, home] = [basename(path), homeOf()];
    scratch ??= newScratchFolder(home);
    const folder = join(scratch.path, String(++count));
    mkdirSync(folder);
    const { opened, failure } = await openFiles(
      { name, path },
      { entities: new Map(), broken: [] },
      openingHomeOrNone(home),
      folder,
    );
    if (failure) throw new UsageError(`${name} cannot be opened. ${failure.problem.message}`);

    const signaturesPath = opened.find((file) => file.name.startsWith(SIGNATURES))?.path;
    const signers = signaturesOf({ name, path, signaturesPath }).flatMap(({ signer }) => signer ?? []);
    const signedBy = storedCredentials(home!).find(({ fingerprints }) =>
      signers.some((each) => fingerprints.includes(each)),
    );
    // Messages about a sample give its name.
    renameSync(opened.at(-1)!.path, join(folder, name));
    return { path: join(folder, name), signedBy: signedBy?.name };
  }

  try {
    return await use(open);
  } finally {
    scratch?.remove();
  }
}
