/** The task, as a model's script. Each step first checks that the one before it shows in the prompt. */
import { randomUUID } from 'node:crypto'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { CONTEXT } from './engine.mjs'

const FILLER_SIZE = 24_000
const MOST_FILLS = 12
const word = (name) => `${name}-${randomUUID().slice(0, 8)}`

export class Task {
  faults = []
  /** What happened, in order. */
  log = []
  answer = word('finished')
  #dense = word('dense')
  #denseTokens = 0
  #overflows = 0
  /** The latest summary that the agent has asked for. */
  #summary
  #steps

  constructor(agent, model, folder) {
    Object.assign(this, { agent, model, folder })
    this.#steps = this.#script()
    this.#steps.next()
  }

  turnFor(prompt) {
    const say = (text) => this.model.write(prompt, { thought: 'Briefly.', text })
    if (this.agent.aside?.test(prompt)) return say('Tides')
    if (this.agent.summary.test(prompt)) {
      this.log.push('summary')
      this.#summary = word('summary')
      return say(`<summary>The tide is mended. ${this.#summary}</summary>`)
    }
    const { value: turn } = this.#steps.next(prompt)
    return turn ? this.model.write(prompt, turn) : say('There is no more to do.')
  }

  /** A text may have many more tokens than an agent guesses from its length. */
  extraTokens(prompt) {
    return prompt.includes(this.#dense) ? this.#denseTokens : 0
  }

  overflowed() {
    this.log.push('overflow')
    this.#overflows++
  }

  #expect(isTrue, fault) {
    if (!isTrue) this.faults.push(fault)
  }

  #saved(name, text) {
    writeFileSync(join(this.folder, name), text)
    return join(this.folder, name)
  }

  *#step(name, call) {
    this.log.push(name)
    const thought = word('thought')
    const summary = this.#summary
    const prompt = yield { thought, call }
    if (summary === this.#summary) this.#expect(prompt.includes(thought), `The reasoning of "${name}" was lost.`)
    else this.#expect(prompt.includes(this.#summary), 'The summary is not in the prompt.')
    return prompt
  }

  #fill() {
    const lines = Array.from({ length: FILLER_SIZE / 60 }, () => word('tide').padEnd(59, ' and ebb'))
    return this.#step('fill', this.agent.run(`cat ${this.#saved('log.txt', lines.join('\n'))}`))
  }

  *#script() {
    const { read, edit, run } = this.agent
    const [port, height] = [word('port'), word('height')]
    const [before, after] = [`echo "low at ${port}"`, `printf '%s\\n' "<${height}> é $((6 * 7))"`]
    const path = this.#saved('tide.sh', `${before}\n`)
    yield

    this.#expect((yield* this.#step('read', read(path))).includes(port), 'The file was not read.')
    yield* this.#step('edit', edit(path, before, after))
    this.#expect(readFileSync(path, 'utf8') === `${after}\n`, 'The file was not edited.')
    this.#expect((yield* this.#step('run', run('sh tide.sh'))).includes(`<${height}> é 42`), 'The command did not run.')
    for (const [call, shown] of this.agent.further ?? [])
      this.#expect(shown.test(yield* this.#step(call.name, call)), `${call.name} did not work.`)

    // An agent that knows the size of the context makes room before it is full.
    for (let fills = 0; !this.#summary && fills < MOST_FILLS; fills++) yield* this.#fill()
    this.#expect(this.#summary && this.#overflows === 0, 'The agent did not compact in time.')

    // Then one result that it could not foresee takes the prompt past the limit.
    const early = this.#summary
    const prompt = yield* this.#fill()
    this.#denseTokens = CONTEXT - Math.floor(prompt.length / 4)
    yield* this.#step('dense', run(`cat ${this.#saved('dense.txt', this.#dense)}`))
    this.#expect(this.#overflows > 0, 'The context was never full.')
    this.#expect(this.#summary !== early, 'The agent did not compact once the context was full.')

    yield* this.#step('run', run('sh tide.sh > height.txt'))
    this.#expect(existsSync(join(this.folder, 'height.txt')), 'No command ran after that.')
    this.log.push('answer')
    yield { thought: 'That is all.', text: this.answer }
  }
}
