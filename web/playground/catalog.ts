// What the menu of programs offers, and what the page says of each kind of program.

import type { Example, Language } from "./languages/language.ts";
import type { Draft } from "./state/draft.ts";
import type { Library, Refusal, SaveState } from "./state/library.ts";
import { differences, type Settings, type Value, valueOf } from "./state/settings.ts";
import type { OwnProgram } from "./state/storage.ts";
import type { Heading, MenuGroup } from "./views/program-menus.ts";

/** A program that is not the user's: an example, a link or a blank page. Editing it starts one that is. */
export interface Template {
  key?: string;
  name: string;
  /** The name of the program that an edit starts. */
  editedName: string;
  status: string;
  draft: Draft;
}

export const REFUSALS: Record<Refusal, string> = {
  full: "The browser's storage is full, so this program is not saved. Delete another to make room, or copy this one before you leave.",
  forbidden: "The browser refuses to save your program, so it will not survive a reload. Copy it, or its link, before you leave.",
};

export function exampleTemplate(language: Language, { id, title, source, settings = {} }: Example): Required<Template> {
  return {
    key: `${language.id}/${id}`,
    name: title,
    editedName: `${title} (edited)`,
    status: "An example. Edit it to make it yours.",
    draft: { language: language.id, source, settings },
  };
}

export function examplesOf(language: Language): Required<Template>[] {
  return language.examples.map((example) => exampleTemplate(language, example));
}

export function linkTemplate(draft: Draft): Template {
  return { name: "Shared link", editedName: "From a link", status: "A link. Edit it to make it yours.", draft };
}

export function blankTemplate(language: Language): Template {
  const draft = { language: language.id, source: "", settings: {} };
  return { name: "New program", editedName: "Untitled", status: "It is saved as you type.", draft };
}

/** What opening this template does to the settings in force, if anything. */
export function settingsNews({ name, draft }: Template, before: Settings): string | undefined {
  const changes = differences(before, draft.settings).map((control) => {
    const [now, then] = [valueOf(control, draft.settings), valueOf(control, before)];
    return `${control.label} is ${wordFor(now)}, not ${wordFor(then)}`;
  });
  return changes.length > 0 ? `“${name}” has its own settings: ${changes.join("; ")}.` : undefined;
}

function wordFor(value: Value): string {
  if (typeof value === "boolean") return value ? "on" : "off";
  return String(value);
}

export function menuGroups(library: Library, languages: Language[]): MenuGroup[] {
  const labelOf = (program: OwnProgram) => (library.isUnsaved(program) ? `${program.name} (not saved)` : program.name);
  const own = library.list().map((program) => ({ key: program.key, label: labelOf(program) }));
  const examples = languages.map((language) => ({
    label: `${language.name} examples`,
    items: examplesOf(language).map(({ key, name }) => ({ key, label: name })),
  }));
  return [{ label: "Your programs", items: own }, ...examples];
}

export function headingOf({ key, name, fault, isReadOnly }: OwnProgram, state: SaveState): Heading {
  if (state === "outdated") return { name: `${name} (older)`, status: "Changed in another tab. An edit here starts a copy.", isWarning: true };
  if (state === "deleted") return { name: `${name} (deleted)`, status: "Deleted elsewhere. An edit here saves it again.", isWarning: true };
  const listed = { key, name, canRename: !isReadOnly, canDelete: true };
  if (fault) return { ...listed, status: `Shown as it was stored, since ${fault}.`, isWarning: true };
  if (state === "unsaved") return { ...listed, status: "Not saved. It lasts only while this page is open.", isWarning: true };
  return { ...listed, status: "Saved in this browser." };
}
