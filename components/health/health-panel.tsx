export function HealthPanel() {
  return null;
}
