import type { IsoDate } from "../values/column-type.js";

/** The dates on which a feed or a job is expected. */
export interface Calendar {
  name: string;
  /** With `any`, every date is allowed and none is expected. */
  days: "daily" | "workdays" | "month-end" | "any";
  /** The last day of each month counts too, whatever day it is. */
  monthEnd: boolean;
  holidays: IsoDate[];
}
