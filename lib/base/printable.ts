/** Text from agents and people must not move the cursor, recolour a terminal or reorder a line. */
export const printable = (text: string): string =>
  text.replaceAll(
    /[\p{Cc}\p{Bidi_Control}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

export const print = (line: string): void => console.log(printable(line));
