/** The `limits:` of gateway.yaml. Input past one is a `limit` problem. */
export interface Limits {
  recordBytes: number;
  columns: number;
  fileBytes: number;
  /** How many times its own size an archive may unpack to. */
  unpackRatio: number;
  /** How much the parts of an Excel workbook that are read may unpack to. */
  workbookBytes: number;
  /** How many milliseconds a converter may take for each 16 MiB of a file. */
  convertTime: number;
  /** How many problems a report lists; it counts the rest. */
  problems: number;
}

export const DEFAULT_LIMITS: Limits = {
  recordBytes: 2 ** 20,
  columns: 1000,
  fileBytes: 100 * 2 ** 30,
  unpackRatio: 200,
  workbookBytes: 8 * 2 ** 30,
  convertTime: 60_000,
  problems: 1000,
};

/** The greatest `recordLength`. A mainframe's is 32,760. */
export const LONGEST_RECORD = 100_000;
