import { defineCheck, type Objection } from "./check";

const MESSAGE = "This run has no earlier step with this id. Cite a step that it has reported, or drop the citation.";

export const citation = defineCheck({
  name: "citation",
  summary: "The steps that an orientation or a response cites exist.",
  stages: ["orient", "respond"],
  action: "flag",
  judge({ step, run }) {
    const unknown = (cites: string[] | undefined, path: string): Objection[] => {
      const index = cites?.findIndex((id) => id === step.id || !run.history.step(id)) ?? -1;
      return index < 0 ? [] : [{ code: "unknown_step", path: `${path}[${index}]`, message: MESSAGE }];
    };
    const claims = step.claims ?? [];
    return unknown(step.cites, "cites").concat(
      claims.flatMap(({ cites }, at) => unknown(cites, `claims[${at}].cites`)),
    );
  },
});
