// Questions that must be answered before the page goes on.

import { type Child, h } from "./dom.ts";

const MAX_NAME_LENGTH = 80;

/** Says whether the user chose `action`. Escape cancels. */
function ask(title: string, content: Child, action: string): Promise<boolean> {
  // The focus starts on the first field, or else on Cancel.
  const cancel = h("button", { type: "button", click: () => dialog.close() }, "Cancel");
  const buttons = h("footer", {}, cancel, h("button", { value: action }, action));
  const dialog = h("dialog", { "aria-label": title }, h("form", { method: "dialog" }, h("h2", {}, title), content, buttons));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === action);
    });
  });
}

/** Gives nothing if the user cancels. */
export async function askName(name: string): Promise<string | undefined> {
  const rules = { required: true, pattern: ".*\\S.*", title: "A name cannot be blank.", maxlength: MAX_NAME_LENGTH };
  const input = h("input", { type: "text", "aria-label": "Name", value: name, ...rules });
  const answer = ask("Rename the program", input, "Rename");
  input.select();
  return (await answer) ? input.value.trim() : undefined;
}

export function confirmDeletion(name: string): Promise<boolean> {
  return ask(`Delete “${name}”?`, h("p", {}, "Its text and settings cannot be brought back."), "Delete");
}
