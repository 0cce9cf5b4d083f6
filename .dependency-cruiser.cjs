// Each folder of src/ and the folders that it may import besides system/. docs/architecture.md gives the reasons.
const reading = ["values", "pgp", "expr", "calendar", "spec", "format"];
const storing = ["db", "warehouse"];
const keeping = ["home", "control", "creds", "http", "stores", "alerts"];
const working = [...reading, "judge", ...storing, ...keeping, "load"];
const mayUse = {
  values: [],
  system: [],
  pgp: ["values"],
  expr: ["values"],
  calendar: ["values"],
  spec: ["values", "expr", "calendar"],
  format: ["values", "spec", "pgp"],
  infer: reading,
  judge: reading,
  db: ["values"],
  warehouse: ["values", "calendar", "spec", "db"],
  home: ["values", "calendar", "spec"],
  control: ["values", "spec", "home"],
  creds: ["values", "pgp", "home", "control"],
  http: ["values", "home", "creds"],
  stores: ["values", "spec", "format", "home", "creds", "http"],
  alerts: ["values", "spec", "home", "control", "creds", "http"],
  load: [...reading, "judge", ...storing],
  intake: working,
  repair: [...working, "intake"],
  audit: [...working, "intake"],
  pass: [...working, "intake", "repair"],
  jobs: [...working, "intake", "pass", "audit"],
  move: [...working, "intake", "audit"],
  operations: [...working, "infer", "intake", "repair", "pass", "audit", "jobs", "move"],
  web: ["values", "operations"],
  cli: ["values", "operations", "web"],
};

module.exports = {
  forbidden: [
    { name: "no-cycles", severity: "error", from: {}, to: { circular: true } },
    ...Object.entries(mayUse).map(([folder, allowed]) => ({
      name: `layer-${folder}`,
      severity: "error",
      from: { path: `^src/${folder}/` },
      to: { path: "^src/", pathNot: `^src/(${[folder, "system", ...allowed].join("|")})/` },
    })),
  ],
  options: { doNotFollow: { path: "node_modules" }, tsPreCompilationDeps: true },
};
