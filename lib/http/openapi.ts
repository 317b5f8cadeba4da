import { STATUS_CODES } from "node:http";
import { z } from "zod";
import { problemSchema } from "@/lib/base/answer-fields";
import { readManifest } from "@/lib/base/package-root";
import type { Access, Route } from "./route";
import { shapeOf } from "./unknown-fields";

function jsonSchemaOf(schema: z.ZodType, closed = false) {
  const { $schema, ...rest } = shapeOf(schema, closed);
  return rest;
}

/** Objects are left open, since a later version may add fields. */
function contentOf(mediaTypes: string[], schema: z.ZodType | undefined): object {
  const override: z.core.ToJSONSchemaParams["override"] = ({ jsonSchema }) => {
    if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
  };
  const { $schema, ...shape } = z.toJSONSchema(schema ?? z.unknown(), { unrepresentable: "any", override });
  return Object.fromEntries(mediaTypes.map((type) => [type, { schema: shape }]));
}

function parametersOf({ path, params, query }: Route): object[] {
  const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(([, name = ""]) => ({
    name,
    in: "path",
    required: true,
    schema: (params && jsonSchemaOf(params).properties?.[name]) ?? { type: "string" },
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
  const { method, path, summary, access, body, answer, sends, otherStatus } = route;
  const content = contentOf(sends?.mediaTypes ?? ["application/json"], answer ?? sends?.schema);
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
      200: { description: "Success.", content },
      ...(otherStatus && { [otherStatus]: { description: STATUS_CODES[otherStatus], content } }),
      default: route.sendProblem
        ? { description: "A failure, in this protocol's own shape." }
        : { description: "An RFC 9457 problem document.", content: problem },
    },
  };
}

/** From the same routes and schemas that serve and validate requests. OpenAPI cannot express a catch-all path. */
export function openApiDocument(routes: readonly Route[], url: string): object {
  const { version } = readManifest();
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
