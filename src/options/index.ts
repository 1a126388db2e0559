export * from './checks.ts'
export * from './names.ts'
export * from './table.ts'
export type * from './types.ts'
