export { collect } from './collect.ts'
export { checkOption, type Limits, type TurnOptions } from './options.ts'
export { type Parser, TurnParser } from './parser.ts'
export { tailOf } from './prompt.ts'
