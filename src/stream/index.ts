export type {
  ChatChunk,
  ChatCompletion,
  ChatDelta,
  ChatMessage,
  ChatToolCall,
  EngineChunk,
  Usage,
} from '../common/wire.ts'
export { StreamError } from './errors.ts'
export type { StreamOptions } from './options.ts'
export { parseStream } from './pieces.ts'
export type { Detokenizer, IdParser, RecordedTurn, Recorder, TurnReport } from './plug-ins.ts'
export { wrapChunks, wrapResponse, wrapStream } from './wrap.ts'
