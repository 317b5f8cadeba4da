const digitsOf = (text: string): number[] => [...text].map(Number);

const weighted = (digits: number[], weight: (position: number) => number): number =>
  digits.reduce((sum, digit, position) => sum + digit * weight(position), 0);

export function passesLuhn(digits: string): boolean {
  let sum = 0;
  for (let fromEnd = 0; fromEnd < digits.length; fromEnd++) {
    const value = Number(digits[digits.length - 1 - fromEnd]) * (fromEnd % 2 === 0 ? 1 : 2);
    sum += value > 9 ? value - 9 : value;
  }
  return sum % 10 === 0;
}

/** ISO 7064 mod 97-10, over an IBAN with no spaces. */
export function passesIbanCheck(iban: string): boolean {
  let remainder = 0;
  for (const character of iban.slice(4) + iban.slice(0, 4)) {
    const value = Number.parseInt(character, 36);
    remainder = (remainder * (value > 9 ? 100 : 10) + value) % 97;
  }
  return remainder === 1;
}

/** Brazil's CPF ends in two check digits. */
export function passesCpfCheck(cpf: string): boolean {
  const digits = digitsOf(cpf.replaceAll(/\D/g, ""));
  const check = (length: number) => ((weighted(digits.slice(0, length), (at) => length + 1 - at) * 10) % 11) % 10;
  return check(9) === digits[9] && check(10) === digits[10];
}

/** China's resident number: ISO 7064 mod 11-2. */
export const passesResidentCheck = (id: string): boolean =>
  "10X98765432"[weighted(digitsOf(id.slice(0, 17)), (at) => 2 ** (17 - at) % 11) % 11] === id[17]?.toUpperCase();

/** Spain's DNI ends in a check letter. */
export const passesDniCheck = (dni: string): boolean =>
  "TRWAGMYFPDXBNJZSQVHLCKE"[Number(dni.slice(0, 8)) % 23] === dni.at(-1);
