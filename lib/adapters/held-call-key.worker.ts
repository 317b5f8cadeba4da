import { canonicalJson } from "@/lib/base/json";
import { unpack } from "@/lib/base/pool/packed";
import { defineTask } from "@/lib/base/pool/task";
import type { Asking } from "./drafts";
import { type Keying, MemoKeys } from "./memo-keys";

/** The same for two spellings of one call. */
export default defineTask(
  "held-call-key",
  ({ keying, scope, tool, args }: Asking & { keying: Keying; scope: string }) =>
    new MemoKeys(keying).keyOf("held calls", scope, tool, canonicalJson(unpack(args))),
);
