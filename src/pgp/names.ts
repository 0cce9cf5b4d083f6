// What PGP tools add to a file's name. It says nothing of the file, which is known by its bytes.

const EXTENSIONS = ["pgp", "gpg", "asc"];

/** As part of a regular expression. */
export const PGP_ENDING = String.raw`\.(?:${EXTENSIONS.join("|")})`;

const ENDINGS = new RegExp(`${PGP_ENDING}(?=\\.[^/]*$|$)`, "gi");

/** Also before another ending, so that `a.csv.pgp.md5` and `a.csv.md5` name the same checksum. */
export const withoutPgpEnding = (name: string): string => name.replace(ENDINGS, "");

/** The names that a control, checksum or marker file may have, the one that was asked for first. */
export function pgpSpellings(name: string): string[] {
  const bare = [name, withoutPgpEnding(name)];
  return [...new Set([...bare, ...bare.flatMap((each) => EXTENSIONS.map((extension) => `${each}.${extension}`))])];
}

/** `.pgp`, `.gpg` or `.asc` as the name spells it, or nothing. */
export const pgpEndingOf = (name: string): string => new RegExp(`${PGP_ENDING}$`, "i").exec(name)?.[0] ?? "";
