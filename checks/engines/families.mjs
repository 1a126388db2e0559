/**
 * How each family writes a turn, taken from its chat template and not from unbraid's declarations.
 *
 *   name, folder   what the engine serves it as; its folder of tokenizer and config, from models.py
 *   template       its real chat template
 *   think          the spellings of a thought, up to where the answer begins
 *   say            the rest of the turn
 *   end            the token that ends an answer; `endOfCalls`, if another ends calls
 *   oneCallATurn   a call ends its turn, and comes with no answer
 *   thinks         matches a prompt that lets the model think
 *   off            the template's variables that switch thinking off, unless it `alwaysThinks`
 *   answering      matches a prompt at whose end the answer begins
 *   markers        none may reach a client; `controls` are the special tokens among them
 */
const each = (calls, write, between = '') => calls.map(write).join(between)
const eachArgument = ({ args }, write) => each(Object.entries(args), ([key, value]) => write(key, value))
const joined = (between, ...parts) => parts.filter(Boolean).join(between)

/** JSON as Python writes it, which is how templates and models do. */
export const json = (value) => JSON.stringify(value).replace(/(":|,(?="))/g, '$1 ')

const THINK = ['<think>', '</think>']
const qwen = {
  off: { enable_thinking: false },
  end: '<|im_end|>',
  markers: [...THINK, '<tool_call>', '</tool_call>'],
  controls: ['<|im_start|>', '<|im_end|>'],
  answering: /(<\/think>\n\n|assistant\n)$/,
}

export const qwen3 = {
  ...qwen,
  name: 'Qwen/Qwen3-0.6B',
  folder: 'Qwen3-0.6B',
  template: 'qwen3--Qwen3',
  thinks: /assistant\n$/,
  think: (thought) => ['\n\n', ''].map((gap) => `<think>\n${thought}\n</think>${gap}`),
  say(text, calls) {
    const call = ({ name, args }) => `<tool_call>\n${json({ name, arguments: args })}\n</tool_call>`
    return `${joined('\n', text, each(calls, call, '\n'))}<|im_end|>`
  },
}

export const qwen38 = {
  ...qwen,
  name: 'Qwen/Qwen3.8-27B',
  folder: 'Qwen3.8-27B',
  template: 'qwen3-coder--Qwen3.8',
  thinks: /<think>\n$/,
  think: (thought) => ['\n\n', ''].map((gap) => `${thought}\n</think>${gap}`),
  say(text, calls) {
    const argument = (key, value) => `<parameter=${key}>\n${value}\n</parameter>\n`
    const call = (it) => `<tool_call>\n<function=${it.name}>\n${eachArgument(it, argument)}</function>\n</tool_call>`
    return `${joined('\n\n', text, each(calls, call, '\n'))}<|im_end|>`
  },
}

export const glm = {
  name: 'zai-org/GLM-4.7-Flash',
  folder: 'GLM-4.7-Flash',
  template: 'glm-4.7--GLM-4.7-Flash',
  end: '<|user|>',
  endOfCalls: '<|observation|>',
  off: { enable_thinking: false },
  markers: [...THINK, '<tool_call>', '</tool_call>'],
  controls: ['[gMASK]', '<sop>', '<|system|>', '<|user|>', '<|assistant|>', '<|observation|>'],
  thinks: /<think>$/,
  answering: /<\/think>$/,
  think: (thought) => [`${thought}</think>`],
  say(text, calls) {
    const argument = (key, value) => `<arg_key>${key}</arg_key><arg_value>${value}</arg_value>`
    const call = (it) => `<tool_call>${it.name}${eachArgument(it, argument)}</tool_call>`
    return text + each(calls, call) + (calls.length ? '<|observation|>' : '<|user|>')
  },
}

export const deepseek = {
  name: 'deepseek-ai/DeepSeek-V4-Flash',
  folder: 'DeepSeek-V4-Flash',
  off: { thinking: false },
  end: '<｜end▁of▁sentence｜>',
  markers: [...THINK, '｜DSML｜'],
  controls: ['<｜end▁of▁sentence｜>'],
  thinks: /<think>$/,
  answering: /<\/think>$/,
  think: (thought) => [`${thought}</think>`],
  say(text, calls) {
    const argument = (key, value) => `<｜DSML｜parameter name="${key}" string="true">${value}</｜DSML｜parameter>\n`
    const call = (it) => `<｜DSML｜invoke name="${it.name}">\n${eachArgument(it, argument)}</｜DSML｜invoke>\n`
    const section = calls.length ? `\n\n<｜DSML｜tool_calls>\n${each(calls, call)}</｜DSML｜tool_calls>` : ''
    return `${text}${section}<｜end▁of▁sentence｜>`
  },
}

export const kimi = {
  name: 'moonshotai/Kimi-K2.5',
  folder: 'Kimi-K2.5',
  off: { thinking: false },
  template: 'kimi-k2--Kimi-K2.5',
  end: '<|im_end|>',
  markers: THINK,
  controls: [
    ...['system', 'user', 'assistant', 'middle', 'end'].map((name) => `<|im_${name}|>`),
    ...['calls_section_begin', 'call_begin', 'call_argument_begin', 'call_end', 'calls_section_end'].map(
      (name) => `<|tool_${name}|>`,
    ),
  ],
  thinks: /<think>$/,
  answering: /<\/think>$/,
  think: (thought) => [`${thought}</think>`],
  say(text, calls) {
    const call = ({ name, args }, at) =>
      `<|tool_call_begin|>functions.${name}:${at}<|tool_call_argument_begin|>${json(args)}<|tool_call_end|>`
    const section = calls.length ? `<|tool_calls_section_begin|>${each(calls, call)}<|tool_calls_section_end|>` : ''
    return `${text}${section}<|im_end|>`
  },
}

export const gptOss = {
  name: 'openai/gpt-oss-20b',
  folder: 'gpt-oss-20b',
  end: '<|return|>',
  markers: ['to=functions'],
  controls: ['<|start|>', '<|channel|>', '<|constrain|>', '<|message|>', '<|end|>', '<|call|>', '<|return|>'],
  alwaysThinks: true,
  oneCallATurn: true,
  thinks: /<\|start\|>assistant$/,
  answering: /<\|channel\|>final<\|message\|>$/,
  think: (thought) => [`<|channel|>analysis<|message|>${thought}<|end|><|start|>assistant`],
  say(text, [call]) {
    if (!call) return ['', ' <|constrain|>json'].map((type) => `<|channel|>final${type}<|message|>${text}<|return|>`)
    // With its recipient first, a call parts from an answer at once, and a grammar can still choose between them.
    if (text) return ` to=functions.${call.name}<|channel|>commentary json<|message|>${json(call.args)}<|call|>`
    return [' ', ''].map(
      (gap) =>
        `<|channel|>commentary to=functions.${call.name}${gap}<|constrain|>json<|message|>${json(call.args)}<|call|>`,
    )
  },
}

export const inkling = {
  name: 'thinkingmachines/Inkling-2-Mini',
  folder: 'Inkling-2-Mini',
  off: { reasoning_effort: 'none' },
  end: '<|content_model_end_sampling|>',
  markers: [],
  controls: ['<|message_model|>', '<|content_', '<|end_message|>'],
  thinks: /Thinking effort level: 0\.\d*[1-9]/,
  answering: /<\|message_model\|><\|content_text\|>$/,
  // The prompt of Inkling 2 does not open the first block, but that of some engines does.
  think: (thought) =>
    ['<|message_model|>', ''].map((opener) => `${opener}<|content_thinking|>${thought}<|end_message|>`),
  say(text, calls) {
    const call = ({ name, args }) => `${name}<|content_invoke_tool_json|>${JSON.stringify({ name, args })}`
    const blocks = [...(text ? [`<|content_text|>${text}`] : []), ...calls.map(call)]
    const rest = `${blocks.join('<|end_message|><|message_model|>')}<|end_message|><|content_model_end_sampling|>`
    return [`<|message_model|>${rest}`, rest]
  },
}

export const minimax = {
  name: 'MiniMaxAI/MiniMax-M2',
  template: 'minimax-m2--MiniMax-M2',
  end: '[e~[',
  markers: [...THINK, '<minimax:tool_call>', '</minimax:tool_call>'],
  controls: [']~!b[', ']~b]', '[e~['],
  alwaysThinks: true,
  thinks: /<think>\n$/,
  answering: /(<\/think>\n\n|\]~b\]ai\n)$/,
  think: (thought) => ['\n\n', ''].map((gap) => `${thought}\n</think>${gap}`),
  say(text, calls) {
    const argument = (key, value) => `<parameter name="${key}">${value}</parameter>\n`
    const call = (it) => `<invoke name="${it.name}">\n${eachArgument(it, argument)}</invoke>\n`
    const section = calls.length ? `<minimax:tool_call>\n${each(calls, call)}</minimax:tool_call>` : ''
    return `${joined('\n', text, section)}[e~[`
  },
}

export const mistral = {
  name: 'mistralai/Ministral-3-14B-Reasoning-2512',
  folder: 'Ministral-3-14B-Reasoning-2512',
  end: '</s>',
  markers: [],
  controls: ['[THINK]', '[/THINK]', '[TOOL_CALLS]', '[ARGS]', '</s>'],
  alwaysThinks: true,
  thinks: /\[\/(INST|TOOL_RESULTS)\]$/,
  answering: /\[\/(INST|THINK)\]$/,
  think: (thought) => [`[THINK]${thought}[/THINK]`],
  say: (text, calls) => `${text}${each(calls, ({ name, args }) => `[TOOL_CALLS]${name}[ARGS]${json(args)}`)}</s>`,
}

/** Its name and its markers are ours, so unbraid can know its format only by learning it. */
export const madeUp = {
  name: 'acme/Zorblat-9B',
  folder: 'Zorblat-9B',
  template: `${import.meta.dirname}/made-up`,
  end: '<|halt|>',
  off: { enable_thinking: false },
  markers: ['<mull>', '</mull>', '<gadget>', '</gadget>'],
  controls: ['<|lane|>', '<|halt|>'],
  thinks: /<mull>$/,
  answering: /<\/mull>$/,
  think: (thought) => [`${thought}</mull>`],
  say(text, calls) {
    const argument = (key, value) => `<dial:${key}>${value}</dial>\n`
    return `${text}${each(calls, (it) => `<gadget>${it.name}\n${eachArgument(it, argument)}</gadget>`)}<|halt|>`
  },
}
