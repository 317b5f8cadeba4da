import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { z } from "zod";
import { parse } from "@/lib/base/parse";
import { messageOf, setupProblem } from "@/lib/base/problem";
import { namesField } from "@/lib/rules/fields";
import { invariantSettings } from "@/lib/rules/policy/invariant-settings";
import type { Subject } from "./subject";

const functionField = <Fn>() => z.custom<Fn>((value) => typeof value === "function", "must be a function");

const subjectSchema = z.object({
  answer: functionField<Subject["answer"]>(),
  identity: invariantSettings.policy.identity,
  providers: namesField.optional(),
  layerOf: functionField<NonNullable<Subject["layerOf"]>>().optional(),
});

/** The export is an object with `answer`, or that function alone. */
export async function moduleSubject(path: string, exportName: string): Promise<Subject> {
  if (!existsSync(path))
    throw setupProblem("no_module", `There is no file ${path}. Give a module's path or an http(s) address.`);
  const exported: Record<string, unknown> = await import(pathToFileURL(resolve(path)).href).catch((error) => {
    throw setupProblem("bad_module", `${path} cannot be loaded: ${messageOf(error)}`, error);
  });
  const chosen = exported[exportName];
  if (!chosen)
    throw setupProblem(
      "no_export",
      `${path} has no export ${exportName}. Its exports: ${Object.keys(exported).join(", ") || "none"}.`,
    );
  const { answer, layerOf, ...rest } = parse(subjectSchema, typeof chosen === "function" ? { answer: chosen } : chosen);
  return { ...rest, answer: answer.bind(chosen), layerOf: layerOf?.bind(chosen) };
}
