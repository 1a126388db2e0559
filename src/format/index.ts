export * from './declaration.ts'
export * from './define.ts'
export * from './headers.ts'
export * from './render.ts'
