import type { IsoDate } from "../../values/column-type.js";

/** One thing that an admin can do about a file. */
export interface Step {
  when: string;
  /** The command that it takes, if any, and what follows that command's name. */
  command?: string;
  words: (string | number)[];
  /** For `skip`. */
  date?: IsoDate;
}

export const WHY = '--reason "why"';

export const step = (when: string, command?: string, ...words: Step["words"]): Step => ({ when, command, words });
