// From 2026-07-28 on, MCP has no handshake. Each request says in its `_meta` what its client speaks and can do.
import {
  CLIENT_CAPABILITIES_META_KEY,
  type JSONRPCRequest,
  PROTOCOL_VERSION_META_KEY,
} from "@modelcontextprotocol/client";
import { isObject } from "@/lib/base/json";

const TASKS = "io.modelcontextprotocol/tasks";

export const isEnveloped = ({ params }: JSONRPCRequest): boolean =>
  params?._meta?.[PROTOCOL_VERSION_META_KEY] !== undefined;

/** A server makes a task of a call only if its client offers to poll, and the result would then pass no check. */
export function withoutTasks(request: JSONRPCRequest): JSONRPCRequest {
  const { params } = request;
  const capabilities = params?._meta?.[CLIENT_CAPABILITIES_META_KEY];
  if (!isObject(capabilities) || !isObject(capabilities.extensions)) return request;
  const { [TASKS]: _, ...extensions } = capabilities.extensions;
  const _meta = { ...params?._meta, [CLIENT_CAPABILITIES_META_KEY]: { ...capabilities, extensions } };
  return { ...request, params: { ...params, _meta } };
}
