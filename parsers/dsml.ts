import { tagged } from '../src/bodies/index.ts'
import type { FormatDeclaration } from '../src/format/index.ts'

/** Models mix up the versions' spellings, and hosted endpoints double the bars. */
const TOKENS = ['｜DSML｜', '｜DSML｜ ', '｜｜DSML｜｜ ', '｜｜DSML｜｜']

/** DeepSeek's markup from V3.2 on. Versions differ in the block's name, and in a space after the token. */
export function dsml(
  token: string,
  block: string,
): Pick<FormatDeclaration, 'reserved' | 'section' | 'call' | 'stripped'> {
  const slips = (spell: (token: string) => string): string[] => TOKENS.filter((other) => other !== token).map(spell)
  return {
    reserved: ['｜DSML｜'],
    section: {
      open: `\n\n<${token}${block}>\n`,
      close: `\n</${token}${block}>`,
      bent: { open: TOKENS.map((any) => `<${any}{any}calls>`), close: TOKENS.map((any) => `</${any}{any}calls>`) },
    },
    call: {
      separator: '\n',
      open: `<${token}invoke name="{name}">\n`,
      close: `\n</${token}invoke>`,
      bent: {
        open: slips((other) => `<${other}invoke name="{name}">\n`),
        close: slips((other) => `</${other}invoke>`),
      },
      body: tagged({
        open: `<${token}parameter name="{key}" string="{type}">`,
        close: `</${token}parameter>`,
        separator: '\n',
        types: { string: 'true', other: 'false' },
        also: { close: slips((other) => `</${other}parameter>`) },
        bent: {
          open: slips((other) => `<${other}parameter name="{key}" string="{type}">`),
          close: ['</｜DSML｜{any}>'],
        },
      }),
    },
    stripped: [`<${token}${block}>\n<${token}invoke name=`.replaceAll('｜DSML｜', '')],
  }
}
