import type { LocalZone } from "./host.js";

/** A year short of the limit of `Date`, so that the whole year around an instant is valid. */
const MAX_MILLISECONDS = 8.64e15 - 366 * 86_400_000;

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

function offsetAt(date: Date): number {
  return Math.round(-date.getTimezoneOffset() * 60);
}

function offsetInMonth(date: Date, month: number): number {
  return offsetAt(new Date(new Date(date).setMonth(month, 1)));
}

function zoneName(date: Date): string {
  const parts = new Intl.DateTimeFormat("en-US", { timeZoneName: "short" }).formatToParts(date);
  return parts.find((part) => part.type === "timeZoneName")?.value ?? "";
}
