export * from './catalog/index.ts'
// These two know the built-in formats by name, unlike the core's.
export { createParser, parse } from './catalog/index.ts'
export * from './client/index.ts'
export * from './core.ts'
export * from './request/index.ts'
export * from './stream/index.ts'
