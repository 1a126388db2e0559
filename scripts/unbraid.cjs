#!/usr/bin/env node
// Runs src/cli/main.ts from the bundle and the bytecode that scripts/bundle.mjs made of it.
// Another version of Node ignores the bytecode, and compiles the bundle as usual.
// This file is CommonJS, so that `unbraid parse` never starts Node's loader of ES modules.
const { readFileSync } = require('node:fs')
const { Script } = require('node:vm')

const source = readFileSync(`${__dirname}/main.bundle.js`, 'utf8')
const script = new Script(source, { cachedData: readFileSync(`${__dirname}/main.bytecode`) })
script.runInThisContext()(__filename, (name) => import(name))
