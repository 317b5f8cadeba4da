export function FlagStep(_props: { seq: number }) {
  return null;
}
