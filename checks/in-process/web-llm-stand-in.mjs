// The real WebLLM, whose engine is given a scripted pipeline in place of the one that needs a GPU.
import { MLCEngine, prebuiltAppConfig as prebuilt } from 'real-web-llm'

const model_list = prebuilt.model_list.map((record) => ({ ...record, model: `${location.origin}/qwen` }))
export const prebuiltAppConfig = { model_list }

export async function CreateMLCEngine(id) {
  const [calling, answering] = await (await fetch('/turns.json')).json()
  let said = ''
  let left = []
  const step = () => {
    said += left.shift() ?? ''
  }
  const pipeline = {
    resetChat() {},
    setConversation(conversation) {
      this.conversation = conversation
    },
    getConversationObject: () => pipeline.conversation,
    async prefillStep(prompt) {
      if (!prompt.endsWith('<|im_start|>assistant\n')) throw new Error(`The prompt was changed: ${prompt}`)
      said = ''
      left = [...(prompt.includes('<tool_response>') ? answering : calling)]
      step()
    },
    decodeStep: async () => step(),
    stopped: () => left.length === 0,
    triggerStop: () => left.splice(0),
    getMessage: () => said,
    getFinishReason: () => 'stop',
  }
  const engine = new MLCEngine({ appConfig: prebuiltAppConfig })
  engine.getLLMStates = (_, asked) => [asked, asked === id ? pipeline : undefined, { conv_template: {} }]
  engine.loadedModelIdToLock.set(id, { acquire() {}, release() {} })
  return engine
}
