export * from './bodies/index.ts'
export * from './catalog/index.ts'
export * from './client/index.ts'
export type {
  Body,
  Call,
  CallSyntax,
  CallValue,
  ChatTool,
  ChatToolChoice,
  Diagnostic,
  Format,
  FormatDeclaration,
  JsonSchema,
  Message,
  Messages,
  Model,
  Pair,
  ParseEvent,
  Route,
  SpanKind,
  Strand,
  ToolCall,
  Trace,
  TurnValue,
} from './format/index.ts'
export { defineFormat, OptionsError, renderTurn } from './format/index.ts'
export * from './request/index.ts'
export * from './stream/index.ts'
