export function LastProven() {
  return null;
}
