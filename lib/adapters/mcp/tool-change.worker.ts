import type { Json, JsonObject } from "@/lib/base/json";
import { type Packed, pack, unpack } from "@/lib/base/pool/packed";
import { defineTask } from "@/lib/base/pool/task";

interface Change {
  definition: Packed<JsonObject>;
  earlierDescription: Json | undefined;
}

/** The content of the observation of a tool's definition. */
export default defineTask("tool-change", ({ definition, earlierDescription }: Change) =>
  pack<JsonObject>({ tool: unpack(definition), earlierDescription }),
);
