import type { Value } from './values.ts'

export type Expression =
  | { type: 'literal'; value: Value }
  | { type: 'name'; name: string }
  | { type: 'list' | 'tuple'; items: Expression[] }
  | { type: 'dict'; pairs: [Expression, Expression][] }
  | { type: 'attribute'; owner: Expression; name: string }
  | { type: 'item'; owner: Expression; key: Expression }
  | { type: 'slice'; owner: Expression; bounds: Expression[] }
  | { type: 'unary'; operator: string; operand: Expression }
  | { type: 'binary'; operator: string; left: Expression; right: Expression }
  | { type: 'conditional'; test: Expression; yes: Expression; no: Expression }
  | { type: 'filter' | 'test'; name: string; operand: Expression; args: Argument[] }
  /** What some statements print, as the value of a `set` or `filter` block. */
  | { type: 'printed'; body: Statement[] }
  | Comparison
  | Call
  | Macro

export interface Comparison {
  type: 'comparison'
  first: Expression
  rest: [operator: string, Expression][]
}

export interface Call {
  type: 'call'
  callee: Expression
  args: Argument[]
}

export interface Macro {
  type: 'macro'
  parameters: Argument[]
  body: Statement[]
}

/** A positional argument has no name, and one that is spread has the name `*` or `**`. */
export interface Argument {
  name: string
  value: Expression
}

export type Statement =
  | { type: 'text'; text: string }
  | { type: 'print' | 'do'; value: Expression }
  | { type: 'if'; test: Expression; body: Statement[]; otherwise: Statement[] }
  | { type: 'set'; target: Expression; value: Expression }
  | { type: 'with'; bindings: [target: Expression, value: Expression][]; body: Statement[] }
  | { type: 'break' | 'continue' }
  | For

export interface For {
  type: 'for'
  target: Expression
  items: Expression
  test?: Expression
  isRecursive: boolean
  body: Statement[]
  otherwise: Statement[]
}
