/** The syntaxes that models of every family drift into after their own opener, having seen them in training. */
import { envelope, json, keywords, record, tagged } from '../src/bodies/index.ts'
import type { Call } from '../src/format/index.ts'

const named = { open: '{name}', close: '', separator: ',' }
const xml = { close: '\n</parameter>', separator: '\n' }
const parameters = tagged({ ...xml, open: '<parameter={key}>\n' })

/** Where two read the same text, the first counts. */
export const siblings: readonly Call[] = [
  { open: '', close: '', separator: ',', body: envelope() },
  { open: '```json\n', close: '\n```', also: { open: ['```\n'] }, body: envelope() },
  { open: '<function={name}>\n', close: '\n</function>', body: parameters },
  {
    open: '<invoke name="{name}">\n',
    close: '\n</invoke>',
    body: tagged({ ...xml, open: '<parameter name="{key}">\n' }),
  },
  {
    open: '<invoke name="{name}">\n',
    close: '\n</invoke>',
    body: tagged({
      open: '<parameter name="{key}" string="{type}">',
      close: '</parameter>',
      types: { string: 'true' },
    }),
  },
  { open: '<name>{name}</name>\n<arguments>', close: '</arguments>', body: json() },
  { ...named, body: tagged({ open: '<arg_key>{key}</arg_key><arg_value>', close: '</arg_value>' }) },
  { ...named, body: parameters },
  { ...named, open: 'call:{name}', body: record({ quote: '<|"|>' }) },
  { ...named, body: json() },
  { ...named, open: '{name}\n```json\n', close: '\n```', body: json() },
  { ...named, body: keywords() },
]
