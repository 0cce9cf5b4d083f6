// `${NAME}` is filled in after parsing, so that a variable's value is only ever one value and never YAML.

const VARIABLE = /\$\{([A-Za-z_]\w*)\}/g;
const HIDDEN = /\$\uE000(\w+)\uE001/g;

/** Swaps the braces for private-use characters: inside `{ … }`, YAML would take them for its own. */
export function hideVariables(text: string): string {
  return text.replace(VARIABLE, "$$\uE000$1\uE001");
}

export function asTyped(scalar: string): string {
  return scalar.replace(HIDDEN, "$${$1}");
}

export function fillVariables(scalar: string, onMissing: (name: string) => void): string {
  return scalar.replace(HIDDEN, (_, name: string) => {
    if (Object.hasOwn(process.env, name)) return process.env[name]!;
    onMissing(name);
    return "";
  });
}
