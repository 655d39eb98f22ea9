// Connects the page's controls to the workbench, the jobs and their results.

import { chosenFiles, droppedFiles, type FoundFile } from "./files.ts";
import { Jobs } from "./jobs.ts";
import { LANGUAGES } from "./languages/index.ts";
import { openFiles } from "./opener.ts";
import { Results } from "./results.ts";
import { byId } from "./views/dom.ts";
import { clearNotice, notify } from "./views/notice.ts";
import { makeSplitter } from "./views/splitter.ts";
import { Workbench } from "./workbench.ts";

const workbench = new Workbench(LANGUAGES, (example) => {
  results.inspector.open(example?.tab ?? "tree");
  void jobs.clear(workbench.language.id);
});
const results = new Results({ editor: workbench.editor, highlightingOf: (path) => workbench.languageOf(path)?.highlighting }, () => launch("compare"));
const jobs = new Jobs(results);

function launch(job: "run" | "compare"): void {
  const program = workbench.takeProgram();
  if (program) void jobs[job](program, workbench.example?.subject);
}

const complain = (error: Error) => notify(error.message);
const open = (found: FoundFile[]) => openFiles(found, workbench, results, jobs);

byId("run").addEventListener("click", () => launch("run"));
byId("stop").addEventListener("click", () => jobs.stop());
byId("compare").addEventListener("click", () => launch("compare"));
byId("share").addEventListener("click", () => workbench.share().catch(complain));
for (const bar of document.querySelectorAll<HTMLElement>(".splitter")) makeSplitter(bar);

for (const kind of ["file", "folder"]) {
  const chooser = byId<HTMLInputElement>(kind);
  byId(`open-${kind}`).addEventListener("click", () => chooser.click());
  chooser.addEventListener("change", () => {
    open(chosenFiles(chooser)).catch(complain);
    chooser.value = "";
  });
}

addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  launch("run");
});

// These capture, since the editor would otherwise paste a dropped file's text.
for (const type of ["dragover", "dragleave", "drop"] as const) {
  const onDrag = (event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") droppedFiles(event.dataTransfer).then(open).catch(complain);
  };
  addEventListener(type, onDrag, true);
}

// A link was followed, or Back or Forward pressed.
addEventListener("popstate", () => {
  clearNotice();
  void workbench.restore();
});

byId("unbuilt").remove();
await workbench.restore();
byId<HTMLButtonElement>("run").disabled = false;
byId<HTMLButtonElement>("compare").disabled = false;
