import { type Keying, MemoKeys } from "@/lib/adapters/memo-keys";
import { type Packed, paged, sizeOf, unpack } from "@/lib/base/pool/packed";
import { defineTask } from "@/lib/base/pool/task";
import { TRACES_INSTANCE } from "@/lib/features/kill-switch/instances/identity";
import { type KnownRun, lacksContent, stepsOfTrace } from "@/lib/formats/traces/trace-steps";
import type { Trace } from "@/lib/formats/traces/traces";
import { packStep } from "@/lib/pipeline/sent-step";

interface Asked {
  trace: Packed<Trace>;
  known: KnownRun;
  keying: Keying;
}

export default defineTask("trace-steps", ({ trace, known, keying }: Asked) => {
  const keys = new MemoKeys(keying);
  const { steps, faults } = stepsOfTrace(unpack(trace), known, (text) => keys.keyOf("trace", text));
  const sent = steps.map((step) => ({
    step: packStep({ ...step, instance: TRACES_INSTANCE }, sizeOf(step)),
    traced: { lacksContent: lacksContent(step) },
  }));
  return { steps: paged(sent), leftOut: faults.length, fault: faults[0] };
});
