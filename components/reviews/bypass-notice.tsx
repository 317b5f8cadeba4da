export function BypassNotice() {
  return null;
}
