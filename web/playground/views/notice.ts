// One message at a time, across the top of the page.

import { byId, h, redraw } from "./dom.ts";

export function notify(message: string, kind: "problem" | "news" = "problem"): void {
  const dismiss = h("button", { class: "quiet", "aria-label": "Dismiss", click: clearNotice }, "×");
  redraw(byId("notice"), h("div", { class: kind }, h("p", { role: kind === "problem" ? "alert" : "status" }, message), dismiss));
}

export function clearNotice(): void {
  redraw(byId("notice"));
}
