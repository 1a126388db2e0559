// Our own parser, behind the same protocol as the peers.
import { consume, messageOf, warmUpEveryFormat } from '../../../dist/src/cli/bench/time.js'
import { serve } from './serve.mjs'

warmUpEveryFormat()

await serve(({ parsers: [format], tools, deltas, whole, inReasoning }) => {
  const options = { format, tools, startsIn: inReasoning ? 'reasoning' : 'content' }
  const delivery = { options, deltas, whole, finishReason: 'stop' }
  return {
    run: () => consume(delivery),
    read() {
      const { reasoning, content, toolCalls } = messageOf(delivery)
      return { size: consume(delivery), message: { reasoning, content, calls: toolCalls } }
    },
  }
})
