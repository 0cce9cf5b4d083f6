// `case`, `coalesce` and `nullif`. Only the chosen branch is evaluated, so one can guard a division.
import { equalityFor } from "./conditions.js";
import { expectKind, unify } from "./convert.js";
import { term, type Builder, type Evaluate, type Kind, type Shape, type Term } from "./term.js";

function choice(branches: Term[], offset: number, choose: (branches: Evaluate[], kind: Kind) => Evaluate): Term {
  const build = (shape?: Shape): Term => {
    const unified = unify(branches, shape);
    const { kind, scale } = unified[0]!;
    const evaluators = unified.map((branch) => branch.evaluate);
    return term(kind, offset, choose(evaluators, kind), scale);
  };
  const chosen = build();
  const allLiterals = chosen.kind === "text" && branches.every((branch) => branch.readAs || branch.kind === "null");
  return allLiterals ? { ...chosen, readAs: (kind) => build({ kind, scale: 0 }) } : chosen;
}

/** Splits `when, then, …, else` into the `when`s and the results. */
function splitArms(arms: Term[]): [whens: Term[], results: Term[]] {
  const isWhen = (at: number) => at % 2 === 0 && at < arms.length - 1;
  return [arms.filter((_, at) => isWhen(at)), arms.filter((_, at) => !isWhen(at))];
}

export const searchedCase: Builder = (arms, offset) => {
  const [whens, results] = splitArms(arms);
  const conditions = whens.map((when) => expectKind(when, "boolean"));
  return choice(results, offset, (branches) => (row) => {
    let at = 0;
    while (at < conditions.length && conditions[at]!(row) !== true) at++;
    return branches[at]!(row);
  });
};

export const simpleCase: Builder = ([first, ...arms], offset) => {
  const [whens, results] = splitArms(arms);
  const [subject, ...candidates] = unify([first!, ...whens]) as [Term, ...Term[]];
  const equals = equalityFor(subject.kind);
  return choice(results, offset, (branches) => (row) => {
    const value = subject.evaluate(row);
    for (let at = 0; value !== null && at < candidates.length; at++) {
      const candidate = candidates[at]!.evaluate(row);
      if (candidate !== null && equals(value, candidate)) return branches[at]!(row);
    }
    return branches[candidates.length]!(row);
  });
};

export const coalesce: Builder = (operands, offset) =>
  choice(operands, offset, (branches) => (row) => {
    for (const branch of branches) {
      const value = branch(row);
      if (value !== null) return value;
    }
    return null;
  });

export const nullif: Builder = (operands, offset) =>
  choice(operands, offset, ([first, second], kind) => {
    const equals = equalityFor(kind);
    return (row) => {
      const value = first!(row);
      const unwanted = value === null ? null : second!(row);
      return unwanted !== null && equals(value!, unwanted) ? null : value;
    };
  });
