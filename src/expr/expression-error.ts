import { UsageError } from "../values/errors.js";

/** A fault in an expression's text, found when it is compiled. */
export class ExpressionError extends UsageError {
  /** Where in the text, from 0. */
  readonly offset: number;

  constructor(message: string, offset: number) {
    super(message);
    this.offset = offset;
  }
}
