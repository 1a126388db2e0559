// The timing that the benchmarks share. `unbraid bench` ships the same code, so it lives in the package.
export { cpuTime, measure } from '../dist/src/cli/bench/measure.js'
