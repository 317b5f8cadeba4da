/** Browsers list these zones under names that IANA has since replaced. They accept both. */
const RENAMED: Record<string, string> = {
  "Africa/Asmera": "Africa/Asmara",
  "America/Buenos_Aires": "America/Argentina/Buenos_Aires",
  "America/Coral_Harbour": "America/Atikokan",
  "America/Godthab": "America/Nuuk",
  "Asia/Calcutta": "Asia/Kolkata",
  "Asia/Katmandu": "Asia/Kathmandu",
  "Asia/Rangoon": "Asia/Yangon",
  "Asia/Saigon": "Asia/Ho_Chi_Minh",
  "Atlantic/Faeroe": "Atlantic/Faroe",
  "Europe/Kiev": "Europe/Kyiv",
  "Pacific/Enderbury": "Pacific/Kanton",
  "Pacific/Ponape": "Pacific/Pohnpei",
  "Pacific/Truk": "Pacific/Chuuk",
};

const currentName = (zone: string): string => RENAMED[zone] ?? zone;

/** The reader's own, then UTC, then the rest in order. */
export function timeZones(): string[] {
  const own = currentName(Intl.DateTimeFormat().resolvedOptions().timeZone);
  return [...new Set([own, "UTC", ...Intl.supportedValuesOf("timeZone").map(currentName).sort()])];
}
