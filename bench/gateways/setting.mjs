/** What the driver, the engine and the gateways agree on. */
import { join } from 'node:path'
import { CACHE } from '../../checks/engines/paths.mjs'

export const HOME = join(CACHE, 'gateways')
export const MODEL = 'Qwen/Qwen3.8-27B'
export const MODEL_FOLDER = join(HOME, 'Qwen3.8-27B')
export const CONTEXT = 2 ** 20
export const HTTP_PORT = 8000
export const GRPC_PORT = 8001

/** Like a real engine, the scripted one gives every open turn a token in one step. */
export const STEP_MS = 20

/** Milliseconds, on a clock that all processes share. */
export const now = () => Number(process.hrtime.bigint()) / 1e6
