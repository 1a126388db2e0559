/** The parser's rules for calls, for those that an engine has parsed. Unlike what index.ts exports, they are not public. */
export { CallHolder, callKey, ruledOut } from '../parser/index.ts'
