// Connects the page's controls to the workbench, the jobs and their results.

import { Jobs } from "./jobs.ts";
import { LANGUAGES } from "./languages/index.ts";
import { Results } from "./results.ts";
import { byId } from "./views/dom.ts";
import { clearNotice, notify } from "./views/notice.ts";
import { Workbench } from "./workbench.ts";

const workbench = new Workbench(LANGUAGES, {
  onReplace(example) {
    results.inspector.open(example?.tab ?? "tree");
    void jobs.clear(workbench.program.language);
  },
  onCursor: () => results.inspector.markLine(workbench.editor.cursorLine, true),
});
const results = new Results(workbench.editor, () => jobs.compare(workbench.program));
const jobs = new Jobs(results);

/** Source goes to the editor. Any other file should hold events. */
async function open(files: File[]): Promise<void> {
  const [source, events] = [files.find((file) => workbench.isSource(file)), files.find((file) => !workbench.isSource(file))];
  if (source) {
    clearNotice();
    await workbench.loadSource(source);
    results.linkEditor(source.name);
    if ([...results.recording.lanes.values()].some(({ target }) => results.isInEditor(target.source.file))) results.pacer.now();
    else void jobs.clear(workbench.program.language);
  }
  if (events) await jobs.read(events, workbench.droppedName);
}

const complain = (error: Error) => notify(error.message);
const chooser = byId<HTMLInputElement>("file");

byId("run").addEventListener("click", () => jobs.run(workbench.program));
byId("stop").addEventListener("click", () => jobs.stop());
byId("compare").addEventListener("click", () => jobs.compare(workbench.program));
byId("share").addEventListener("click", () => workbench.share().catch(complain));
byId("open").addEventListener("click", () => chooser.click());
chooser.addEventListener("change", () => {
  open([...(chooser.files ?? [])]).catch(complain);
  chooser.value = "";
});

addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  void jobs.run(workbench.program);
});

// These capture, since the editor would otherwise paste a dropped file's text.
for (const type of ["dragover", "dragleave", "drop"] as const) {
  const onDrag = (event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") open([...event.dataTransfer.files]).catch(complain);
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
