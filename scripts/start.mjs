#!/usr/bin/env node
// The build makes the command and each worker of this file. It runs one entry of the bundle from V8's compiled code,
// which takes half the time of loading modules. On another Node than the build's, V8 compiles the bundle instead.
/* global ENTRY -- the build fills it in */
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { compiledName, scriptOf } from "./program.mjs";

const compiled = new URL(compiledName, import.meta.url);
const script = scriptOf(new URL(".", import.meta.url), existsSync(compiled) ? readFileSync(compiled) : undefined);
script.runInThisContext()(ENTRY, createRequire(import.meta.url), import.meta.url);
