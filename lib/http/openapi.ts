import { readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { LAYERS } from "@/lib/base/layers";
import { PACKAGE_ROOT } from "@/lib/base/package-root";
import { fromStored } from "@/lib/base/parse";
import type { StepAnswer } from "@/lib/features/runs/step-entry";
import { ACTIONS, OUTCOMES, REASONS } from "@/lib/rules/vocabulary";
import type { Access, Route } from "./route";
import { shapeOf } from "./unknown-fields";

const problemSchema = z.object({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  detail: z.string(),
  code: z.string(),
  layer: z.enum(LAYERS),
  path: z.string().optional(),
});

const stepAnswerSchema = z.object({
  outcome: z.enum(OUTCOMES),
  reason: z.enum(REASONS).optional(),
  message: z.string(),
  seq: z.int(),
  findings: z.array(
    z.object({ check: z.string(), action: z.enum(ACTIONS), reason: z.enum(REASONS), message: z.string() }),
  ),
  review: z.string().optional(),
  halt: z.object({ id: z.string(), drill: z.boolean() }).optional(),
  mode: z.enum(["enforce", "watch"]).optional(),
}) satisfies z.ZodType<StepAnswer>;

const manifestSchema = z.object({ verdict: z.string(), directive: z.string(), digest: z.string() });
const answerSchema = stepAnswerSchema.extend({ manifest: manifestSchema.optional() });
const failureSchema = problemSchema
  .pick({ status: true, code: true, layer: true, path: true })
  .extend({ message: z.string() });
const batchAnswerSchema = z.object({ answers: z.array(z.union([answerSchema, z.object({ problem: failureSchema })])) });

/** Answers are not validated, so only the one that every client depends on has a schema. */
const ANSWERS: Record<string, z.ZodType> = { "POST /v1/steps": z.union([answerSchema, batchAnswerSchema]) };

function jsonSchemaOf(schema: z.ZodType, closed = false) {
  const { $schema, ...rest } = shapeOf(schema, closed);
  return rest;
}

function parametersOf({ path, query }: Route): object[] {
  const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({
    name,
    in: "path",
    required: true,
    schema: { type: "string" },
  }));
  const { properties = {}, required = [] } = query ? jsonSchemaOf(query) : {};
  const inQuery = Object.entries(properties).map(([name, schema]) => ({
    name,
    in: "query",
    required: required.includes(name),
    schema,
  }));
  return [...inPath, ...inQuery];
}

function securityOf(access: Access): object[] {
  if (access === "public") return [];
  return access.split(" or ").map((who) => (who === "agent" ? { agentKey: [] } : { personToken: [who] }));
}

function operationOf(route: Route): object {
  const { method, path, summary, access, body } = route;
  const answer = ANSWERS[`${method} ${path}`];
  const words = path.match(/[a-z0-9]+/gi) ?? [];
  const problem = { "application/problem+json": { schema: { $ref: "#/components/schemas/Problem" } } };
  const bodySchema = body
    ? jsonSchemaOf(body, !access.startsWith("agent"))
    : route.sendProblem && method === "POST" && { type: "object" };
  return {
    operationId: method.toLowerCase() + words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join(""),
    summary,
    tags: words.filter((word) => word !== "v1").slice(0, 1),
    security: securityOf(access),
    parameters: parametersOf(route),
    ...(bodySchema && {
      requestBody: { required: !body?.safeParse({}).success, content: { "application/json": { schema: bodySchema } } },
    }),
    responses: {
      200: {
        description: "Success.",
        ...(answer && { content: { "application/json": { schema: jsonSchemaOf(answer) } } }),
      },
      default: route.sendProblem
        ? { description: "A failure, in this protocol's own shape." }
        : { description: "An RFC 9457 problem document.", content: problem },
    },
  };
}

/** From the same routes and schemas that serve and validate requests. OpenAPI cannot express a catch-all path. */
export function openApiDocument(routes: readonly Route[], url: string): object {
  const { version } = fromStored<{ version: string }>(readFileSync(join(PACKAGE_ROOT, "package.json"), "utf8"));
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes.filter(({ path }) => !path.includes("{...")))
    paths[route.path] = { ...paths[route.path], [route.method.toLowerCase()]: operationOf(route) };
  const bearer = (description: string) => ({ type: "http", scheme: "bearer", description });
  return {
    openapi: "3.1.0",
    info: { title: "Checksix", version, license: { name: "Apache 2.0", identifier: "Apache-2.0" } },
    servers: [{ url }],
    paths,
    components: {
      schemas: { Problem: jsonSchemaOf(problemSchema) },
      securitySchemes: {
        agentKey: bearer("An agent's key."),
        personToken: bearer("A person's token, with at least the role that the operation names."),
      },
    },
  };
}
