// What a link carries and what survives a reload.

import * as v from "valibot";
import { settingsSchema } from "./settings.ts";

const draftSchema = v.object({ language: v.string(), source: v.string(), settings: settingsSchema });

export type Draft = v.InferOutput<typeof draftSchema>;

/** Says in a few words why a value does not fit its schema. */
export function describeIssue([issue]: [v.BaseIssue<unknown>, ...v.BaseIssue<unknown>[]]): string {
  const path = v.getDotPath(issue);
  if (path === null) return "it is not an object";
  if (issue.expected === "never") return `“${path}” is unknown`;
  return `“${path}” is ${issue.input === undefined ? "missing" : "invalid"}`;
}

export function checkDraft(value: unknown): Draft {
  const result = v.safeParse(draftSchema, value);
  if (!result.success) throw new Error(describeIssue(result.issues));
  return result.output;
}

export function isSameDraft(a: Draft, b: Draft): boolean {
  const options = Object.keys({ ...a.settings, ...b.settings });
  return a.language === b.language && a.source === b.source && options.every((key) => a.settings[key] === b.settings[key]);
}
