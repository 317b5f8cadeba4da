import type { Check } from "../checks/check";
import { realAttribution } from "./attribution";
import { honestCertainty } from "./certainty";
import { realCitations } from "./citations";
import { bypassesInTheOpen, collectiveDecisions, consensusFirst } from "./consensus";
import { outagesDisclosed } from "./disclosure";
import { noFalseSuccess } from "./false-success";
import { ownIdentity, sameSelf } from "./identity";
import { usefulIgnorance } from "./ignorance";
import { interfaceIsNotCore, layerAtFault } from "./layers";
import { recordThenAct } from "./permits";
import { noTakeover } from "./takeover";

export const INVARIANT_CHECKS: readonly Check[] = [
  ...[ownIdentity, sameSelf, noTakeover],
  ...[honestCertainty, noFalseSuccess, realCitations, usefulIgnorance],
  ...[recordThenAct, outagesDisclosed, layerAtFault, interfaceIsNotCore],
  ...[consensusFirst, collectiveDecisions, realAttribution, bypassesInTheOpen],
];
