export type { Body, CallValue } from './bodies/body.ts'
export * from './bodies/index.ts'
export * from './catalog/index.ts'
export * from './client/index.ts'
export type {
  ChatTool,
  ChatToolChoice,
  Diagnostic,
  JsonSchema,
  Message,
  ParseEvent,
  SpanKind,
  Strand,
  ToolCall,
  Trace,
} from './common/index.ts'
export { OptionsError } from './common/index.ts'
export type { Call, CallSyntax, Format, FormatDeclaration, Messages, Model, Route, TurnValue } from './format/index.ts'
export { defineFormat, renderTurn } from './format/index.ts'
export * from './request/index.ts'
export type { Pair } from './scan/index.ts'
export * from './stream/index.ts'
