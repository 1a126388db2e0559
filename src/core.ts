/** `unbraid/core`: the parser and the means to declare a format, with no built-in ones. */
export type { CallValue } from './bodies/body.ts'
export {
  type Body,
  type EnvelopeOptions,
  envelope,
  json,
  keywords,
  type NestedOptions,
  nested,
  pythonValues,
  type RecordOptions,
  record,
  type TaggedOptions,
  tagged,
} from './bodies/index.ts'
export * from './catalog/declared.ts'
export type {
  ChatTool,
  ChatToolChoice,
  Diagnostic,
  JsonSchema,
  Message,
  ParseEvent,
  Place,
  SpanKind,
  Strand,
  ToolCall,
  Trace,
} from './common/index.ts'
export { OptionsError } from './common/index.ts'
export type {
  Call,
  CallSyntax,
  Content,
  Format,
  FormatDeclaration,
  HeaderWords,
  Messages,
  Reasoning,
  Route,
  TurnValue,
} from './format/index.ts'
export { defineFormat, renderTurn } from './format/index.ts'
export { collect, type Limits, type Parser } from './parser/index.ts'
export type { Pair } from './scan/index.ts'
