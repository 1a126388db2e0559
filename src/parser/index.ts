export { collect } from './collect.ts'
export { DEFAULT_LIMITS, type Limits, type ToolChoiceOption, type ToolOption, type TurnOptions } from './options.ts'
export { type Parser, TurnParser } from './parser.ts'
export { tailOf } from './prompt.ts'
