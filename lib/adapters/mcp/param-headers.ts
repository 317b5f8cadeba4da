import { isObject, type Json, ownField } from "@/lib/base/json";

/** Printable ASCII with no space at either end, which does not look encoded already. */
const IS_PLAIN = /^(?!=\?base64\?.*\?=$)[!-~](?:[ -~]*[!-~])?$/;

const encoded = (text: string): string =>
  IS_PLAIN.test(text) ? text : `=?base64?${Buffer.from(text).toString("base64")}?=`;

/**
 * The arguments that a tool's schema wants repeated in HTTP headers. They come from the call that was permitted, and
 * never from the client's own headers, by which a gateway could be sent elsewhere.
 */
export function paramHeaders(schema: Json | undefined, value: Json | undefined): Record<string, string> {
  if (!isObject(schema)) return {};
  const { properties, "x-mcp-header": name } = schema;
  const isPrimitive = typeof value === "string" || typeof value === "boolean" || typeof value === "number";
  if (typeof name === "string" && isPrimitive) return { [`Mcp-Param-${name}`]: encoded(String(value)) };
  const inner = Object.entries(isObject(properties) ? properties : {});
  return Object.assign({}, ...inner.map(([key, property]) => paramHeaders(property, ownField(value, key))));
}
