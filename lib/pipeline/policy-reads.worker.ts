// Answers that go through every tool of every layer.
import { layersAround, policyInForce } from "@/lib/features/fleet/policies/queries";
import { defineReads, type Source } from "@/lib/features/reader/reads";
import { judgeTeamEdit } from "@/lib/rules/layers/layers";
import { ownerOf, type PolicyOwner } from "@/lib/rules/layers/owner";

export default defineReads("policy-reads", {
  async inForce({ db }: Source, owner: PolicyOwner) {
    const inForce = await policyInForce(db, owner);
    const { toolLists, raisedChecks, ...effective } = inForce.effective;
    return { ...inForce, effective };
  },
  async isLooserThanFleet({ db }: Source, tag: string) {
    const { own, wider } = await layersAround(db, ownerOf({ tag }));
    return judgeTeamEdit(wider, undefined, own.document, [tag]).loosened.length > 0;
  },
});
