export { type ChatRequest, type Dialect, type Exchange, RequestError } from './dialect.ts'
export { countTokensDialect, messagesDialect } from './messages.ts'
export { chatDialect, completionsDialect } from './openai.ts'
export { responsesDialect } from './responses.ts'
