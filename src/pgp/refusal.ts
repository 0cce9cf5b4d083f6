export type RefusalKind =
  "damaged" | "no-key" | "password" | "no-integrity" | "not-a-message" | "too-large" | "too-large-clear-signed";

/** Why a PGP file cannot be opened. Any other exception is a fault of the surroundings. */
export class PgpRefusal extends Error {
  readonly kind: RefusalKind;
  /** For `no-key`: those that the file is encrypted for. */
  readonly keyIds: string[];

  constructor(kind: RefusalKind, keyIds: string[] = []) {
    super(kind);
    this.kind = kind;
    this.keyIds = keyIds;
  }
}

/** One signature on a file. */
export interface PgpSignature {
  keyId: string;
  /** The fingerprint of the key that made it, if it is good. */
  signer?: string;
  /** Why it does not count, where its key is known: the key had expired, or its hash is too weak. */
  flaw?: string;
}

/** A clear-signed file is checked in memory. */
export const MOST_CLEAR_SIGNED_BYTES = 16 * 2 ** 20;
