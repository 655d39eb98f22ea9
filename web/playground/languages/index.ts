// The languages that the page offers. The first is the one that it opens on.

import type { Language } from "./language.ts";
import { lua, lua55 } from "./lua/index.ts";
import { mini } from "./mini/index.ts";

export const LANGUAGES: [Language, ...Language[]] = [lua, lua55, mini];
