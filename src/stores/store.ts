// A place that holds files. It knows nothing of what they hold. Paths have `/` between their parts.

export interface StoredFile {
  path: string;
  size: number;
  /** In milliseconds since 1970, by the store's own clock. */
  modifiedAt: number;
  /** Changes whenever the store shows that the file has. */
  version: string;
}

/** What lies directly in a folder. Links are left out. */
export interface Listing {
  files: Map<string, StoredFile>;
  folders: string[];
}

/** Those that take a `StoredFile` return false, and change nothing there, if it has changed or gone since it was listed. */
export interface Store {
  /** How many files are worth handling at once. */
  readonly parallel: number;
  /** A file that is written again within this many milliseconds may keep its `version`. */
  readonly timeGrain: number;
  /** Proves the address and the login, and reads and changes nothing. */
  check(): Promise<void>;
  list(folder: string): Promise<Listing>;
  /**
   * Writes a local file. After false, that holds whatever could be read. Some servers hand each file out only once, so
   * one that was read whole and has then gone gives `last copy`.
   */
  fetch(file: StoredFile, to: string): Promise<boolean | "last copy">;
  /** The file appears whole or not at all, in the place of any of that name. Missing folders are made. */
  put(from: string, path: string): Promise<void>;
  /** Likewise takes the place of any file of that name, and makes missing folders. */
  move(file: StoredFile, to: string): Promise<boolean>;
  remove(file: StoredFile): Promise<boolean>;
  /** Does nothing to a folder that holds anything. */
  removeEmptyFolder(folder: string): Promise<void>;
  /** Calls that are under way fail. */
  close(): void;
}

/** The store would not do this for one path. After any other error, the connection is of no more use. */
export class PathRefused extends Error {
  readonly isMissing: boolean;

  constructor(message: string, { isMissing = false } = {}) {
    super(message);
    this.isMissing = isMissing;
  }
}

export const isMissing = (error: unknown): boolean => error instanceof PathRefused && error.isMissing;

export interface Opening {
  /** Tries a credential that has been refused once more. */
  again?: boolean;
  /** Ends the connection, and whatever is under way on it. */
  signal?: AbortSignal;
}
