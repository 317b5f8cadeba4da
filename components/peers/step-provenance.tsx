export function StepProvenance(_props: { seq: number }) {
  return null;
}
