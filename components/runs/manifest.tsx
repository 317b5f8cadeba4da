import { Code, Prose } from "@/components/ui/text";
import type { StepView } from "@/lib/features/runs/step-view";

/** The guard only advises, so its "HALT" must not pass for what the agent was told. */
export function ManifestText({ manifest, outcome }: { manifest: NonNullable<StepView["manifest"]>; outcome?: string }) {
  return (
    <>
      <Prose className="block font-mono">{`${manifest.verdict}\n${manifest.directive}`}</Prose>
      {manifest.directive.startsWith("HALT") && outcome !== "halt" && (
        <p>This is the guard’s advice. Under the policy, the agent was answered {outcome}.</p>
      )}
      <Code>{manifest.digest}</Code>
    </>
  );
}
