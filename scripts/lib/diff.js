const MAX_DIFFERENCES = 10;
const MAX_LINE_LENGTH = 200;

/**
 * The first lines on which two outputs differ, as `-` expected and `+` actual.
 * Lines are compared by position, which suits programs that print one result a line.
 * @param {Buffer} expected
 * @param {Buffer} actual
 * @returns {string[]}
 */
export function diff(expected, actual) {
  const [wanted, got] = [splitLines(expected), splitLines(actual)];
  const indices = Array.from({ length: Math.max(wanted.length, got.length) }, (_, index) => index);
  const differing = indices.filter((index) => wanted[index] !== got[index]);
  const lines = differing
    .slice(0, MAX_DIFFERENCES)
    .flatMap((index) => [...show("-", index, wanted[index]), ...show("+", index, got[index])]);
  if (differing.length > MAX_DIFFERENCES) lines.push(`and ${differing.length - MAX_DIFFERENCES} more lines`);
  return lines;
}

/**
 * One character a byte, so that bytes outside UTF-8 stay distinct.
 * @param {Buffer} output
 */
function splitLines(output) {
  return output.toString("latin1").match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/**
 * @param {string} sign
 * @param {number} index
 * @param {string | undefined} line
 */
function show(sign, index, line) {
  if (line === undefined) return [];
  const text = line
    .slice(0, MAX_LINE_LENGTH)
    .replace(/[^\t\n -~]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16).padStart(2, "0")}`);
  const ending = line.length > MAX_LINE_LENGTH ? "…" : " (no line break)";
  return [`${sign}${index + 1}: ${text.endsWith("\n") ? text.slice(0, -1) : text + ending}`];
}
