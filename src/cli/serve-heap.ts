/**
 * Holds V8's young generation at its present size, so it must run before the server's modules do. Left to grow, it
 * takes up to 30 MB more at the first burst of frames, whose garbage is dead by the next frame anyway.
 */
import { setFlagsFromString } from 'node:v8'

if (!process.versions.bun) setFlagsFromString('--semi-space-growth-factor=1')
