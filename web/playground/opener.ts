// What becomes of opened files: events are read, sources are linked to them, and a lone source is the program too.

import type { FoundFile } from "./files.ts";
import type { Jobs } from "./jobs.ts";
import { Source } from "./model/sources.ts";
import { plural } from "./model/wording.ts";
import type { Results } from "./results.ts";
import { clearNotice, notify } from "./views/notice.ts";
import type { Workbench } from "./workbench.ts";

export async function openFiles(found: FoundFile[], workbench: Workbench, results: Results, jobs: Jobs): Promise<void> {
  const texts = found.filter(({ path }) => workbench.languageOf(path));
  const events = found.find((it) => !it.isInFolder && !texts.includes(it));
  const sources = await Promise.all(texts.map(async ({ path, file }) => new Source(path, await file.text())));
  const lone = sources.length === 1 && !texts[0]?.isInFolder ? sources[0] : undefined;
  clearNotice();
  if (lone) workbench.loadSource(lone);
  results.addSources(sources);
  if (events) return jobs.read(events.file);
  const news = lone ? newsOfLone(lone, results) : newsOfMany(sources, results);
  if (news) notify(news, "news");
}

function newsOfLone({ path, text }: Source, { sources, recording }: Results): string | undefined {
  if (recording.eventCount === 0 || sources.fileWith(text) !== undefined) return undefined;
  return `${path} is not a source of the run on show, or has changed since. That run stays until you press Run.`;
}

function newsOfMany(opened: Source[], { sources, recording }: Results): string {
  if (opened.length === 0) return "There are no sources in that folder.";
  const { files } = recording.functions;
  const linked = files.filter((file) => sources.of(file));
  const isFromFile = files.length > 0 && sources.programFile === undefined;
  const rest = isFromFile ? `The page has ${linked.length} of the run’s ${plural(files.length, "file")}.` : "Open an events file to see them beside its run.";
  return `Opened ${plural(opened.length, "source")}. ${rest}`;
}
