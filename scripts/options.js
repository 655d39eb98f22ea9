// Brings the table in docs/options.md and the type `EngineOptions` up to date with the native command's `--help`.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { optionsPage, optionsType, optionsTypeFile, withOptionsTable } from "./lib/options.js";
import { commandFor } from "./lib/paths.js";

const [program = ""] = commandFor("trufa", "native");
const help = execFileSync(program, ["--help"], { encoding: "utf8" });
fs.writeFileSync(optionsPage, withOptionsTable(fs.readFileSync(optionsPage, "utf8"), help));
fs.writeFileSync(optionsTypeFile, optionsType(help));
