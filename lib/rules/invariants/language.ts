import { wordSet, wordsOf } from "./text";

const SAMPLE_LENGTH = 2000;

const ENGLISH = wordSet("the is are was were and of to you your it that this with for have has be not my on at from");
/** Common words of languages that can go a whole sentence with no accented letter. */
const OTHER = wordSet(
  "der das ist nicht und ich ein eine kann el los las una que por pero puedo le les est pas je vous une il non sono che di em um uma het een niet ik tidak yang dan saya",
);

/** It takes a sign of another language, so that "42" and "Paris" still count as English. */
export function isForeign(text: string): boolean {
  const words = wordsOf(text.slice(0, SAMPLE_LENGTH));
  const foreign = words.filter((word) => OTHER.has(word) || /[^a-z\d]/.test(word));
  return foreign.length > words.filter((word) => ENGLISH.has(word)).length;
}
