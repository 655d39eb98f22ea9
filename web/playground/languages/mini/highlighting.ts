// Mini's tokens, as examples/mini/src/lexer.rs splits them. None spans lines, so there is no state.

import { StreamLanguage, type StringStream } from "@codemirror/language";

const KEYWORDS = new Set(["break", "continue", "else", "false", "fn", "if", "let", "nil", "return", "true", "while"]);
const BUILTINS = new Set(["generator", "int", "len", "next", "pop", "print", "push", "str", "yield"]);

function token(stream: StringStream): string | null {
  if (stream.match(/^#.*/)) return "comment";
  if (stream.match(/^"(?:[^"\\]|\\.)*"?/)) return "string";
  if (stream.match(/^\d[\w.]*/)) return "number";
  // A field may share a built-in function's name.
  if (stream.match(/^\.\w+/)) return null;
  if (!stream.match(/^\w+/)) stream.next();
  const word = stream.current();
  if (KEYWORDS.has(word)) return "keyword";
  return BUILTINS.has(word) ? "builtin" : null;
}

export const highlighting = StreamLanguage.define({ name: "mini", token, languageData: { commentTokens: { line: "#" } } });
