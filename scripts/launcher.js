#!/usr/bin/env node
// Runs src/cli/main.ts from the bundle and the bytecode that scripts/bundle.mjs made of it.
// Another version of Node ignores the bytecode, and compiles the bundle as usual.
const { readFileSync } = process.getBuiltinModule('node:fs')
const { Script } = process.getBuiltinModule('node:vm')

const beside = (name) => readFileSync(new URL(name, import.meta.url))
const script = new Script(beside('main.bundle.js').toString(), { cachedData: beside('main.bytecode') })
script.runInThisContext()(import.meta.url, (name) => import(name))
