/** Says which format fits a text, for a command that was given none. */
import { spellings } from '../catalog/detect.ts'
import { collect, createParser } from '../catalog/index.ts'
import { type Format, nameOf } from '../format/index.ts'

/** Every format reads the text, so it is only the start of a long one. */
export const MAX_LENGTH = 256 * 1024
const MAX_NAMED = 3

/** What to tell a user whose text came with no format. */
export function askForFormat(text: string): string {
  const fits = spellings.map((format) => ({ name: nameOf(format), fit: fitOf(format, text.slice(0, MAX_LENGTH)) }))
  const most = Math.max(1, ...fits.map(({ fit }) => fit))
  const [best, ...others] = fits.filter(({ fit }) => fit === most).map(({ name }) => name)
  if (best === undefined) return 'give --format or --model; `unbraid formats` lists them'
  const rivals = others.length > 0 ? `, and as well ${others.slice(0, MAX_NAMED).join(', ')}` : ''
  return `give --format or --model; the text fits --format ${best}${rivals}`
}

/** How many characters a format reads as markup or as calls, less one for each repair. */
function fitOf(format: Format, text: string): number {
  let understood = 0
  const parser = createParser({ format }, (kind, span) => {
    if (kind === 'framing' || kind === 'call') understood += span.replace(/\s/g, '').length
  })
  const { diagnostics } = collect([...parser.push(text), ...parser.end('stop')])
  return understood - diagnostics.length
}
