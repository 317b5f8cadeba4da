import { paged } from "@/lib/base/pool/packed";
import { defineTask } from "@/lib/base/pool/task";
import { partsOf } from "@/lib/rules/cel/flat-values";
import { JsonText } from "@/lib/rules/cel/values";

export default defineTask("flatten-value", ({ text, mask }: Pick<JsonText, "text" | "mask">) =>
  paged(partsOf(new JsonText(text, mask).parse())),
);
