const ALPHABET = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789'
const BASE = ALPHABET.length

let stem = ''
let count = 0

/** 24 letters and digits: a random stem and a counter, since drawing them all would cost more than parsing a call. They are unique, not secret. */
export function uniqueText(): string {
  if (count === 0) stem = Array.from({ length: 22 }, () => ALPHABET[Math.floor(Math.random() * BASE)]).join('')
  count = (count + 1) % (BASE * BASE)
  return stem + ALPHABET[Math.floor(count / BASE)] + ALPHABET[count % BASE]
}
