// Where a delivery's folder keeps what came of opening its files. Each file has its original's name there.

export const DECRYPTED = "gateway-decrypted/";
export const CONVERTED = "gateway-converted/";
/** What was found when a PGP file's signatures were checked, as JSON. */
export const SIGNATURES = "gateway-signatures/";

/** The notes of the copies that `erase` has put in the originals' places. */
export const ERASED = "gateway-erased/";

export const isOpened = (name: string): boolean =>
  [DECRYPTED, CONVERTED, SIGNATURES, ERASED].some((folder) => name.startsWith(folder));

/** The names under which a delivery keeps what came of decrypting a file. Its content comes last. */
export const decryptedNames = (name: string): string[] => [SIGNATURES + name, DECRYPTED + name];
