// What PGP tools add to a file's name. It says nothing of the file, which is known by its bytes.

/** As part of a regular expression. */
export const PGP_ENDING = String.raw`\.(?:pgp|gpg|asc)`;

const ENDINGS = new RegExp(`${PGP_ENDING}(?=\\.[^/]*$|$)`, "gi");

/** Also before another ending, so that `a.csv.pgp.md5` and `a.csv.md5` name the same checksum. */
export const withoutPgpEnding = (name: string): string => name.replace(ENDINGS, "");
