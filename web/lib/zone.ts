import type { LocalZone } from "./host.js";

/** A year short of the limit of `Date`, so that the whole year around an instant is valid. */
const MAX_MILLISECONDS = 8.64e15 - 366 * 86_400_000;

/** Each locale names only the zones near it, and calls the others `GMT+1` and so on. */
const NAMING_LOCALES = ["en-US", "en-GB", "en-AU", "en-IN", "en-ZA", "en-CA"];

/** By offset and season. Formatting a name costs far more than the rest. */
const abbreviations = new Map<string, string>();

/** The local time zone's rule at an instant. */
export function localZone(unixSeconds: number): LocalZone {
  const date = new Date(Math.max(-MAX_MILLISECONDS, Math.min(unixSeconds * 1000, MAX_MILLISECONDS)));
  const offset = offsetAt(date);
  // JavaScript does not tell, so take the lesser of January's and July's offsets as standard time.
  const isDaylightSaving = offset > Math.min(offsetInMonth(date, 0), offsetInMonth(date, 6));
  const key = `${offset} ${isDaylightSaving}`;
  const abbreviation = abbreviations.get(key) ?? zoneName(date);
  abbreviations.set(key, abbreviation);
  return { offset, isDaylightSaving, abbreviation };
}

/** From the clock's face, since `getTimezoneOffset` drops the seconds that old zones have. */
function offsetAt(date: Date): number {
  const face = new Date(0);
  face.setUTCFullYear(date.getFullYear(), date.getMonth(), date.getDate());
  face.setUTCHours(date.getHours(), date.getMinutes(), date.getSeconds(), date.getMilliseconds());
  return (face.getTime() - date.getTime()) / 1000;
}

function offsetInMonth(date: Date, month: number): number {
  return offsetAt(new Date(new Date(date).setMonth(month, 1)));
}

function zoneName(date: Date): string {
  let name = "";
  for (const locale of NAMING_LOCALES) {
    const parts = new Intl.DateTimeFormat(locale, { timeZoneName: "short" }).formatToParts(date);
    name = parts.find((part) => part.type === "timeZoneName")?.value ?? "";
    if (!/\d/.test(name)) break;
  }
  return name;
}
