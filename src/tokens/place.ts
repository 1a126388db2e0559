/** Where a model's files are. */
export interface Place {
  /** The model's name, as far as the place tells it. */
  name: string
  pathOf(file: string): string
  /** Gives nothing if there is no such file. */
  read(path: string): Promise<Uint8Array | undefined>
}

export const FILES = {
  tokenizer: 'tokenizer.json',
  config: 'tokenizer_config.json',
  template: 'chat_template.jinja',
  templateAsJson: 'chat_template.json',
}

export const isHubId = (source: string): boolean => /^\w[\w.-]*\/\w[\w.-]*$/.test(source)

/** A folder on the web, or that of a tokenizer's file: by a URL, which a page may give as a relative one, or a Hub id. */
export function webFolderOf(source: string, revision: string): Place {
  const address = isHubId(source) ? `https://huggingface.co/${source}/resolve/${encodeURIComponent(revision)}` : source
  const url = new URL(address, globalThis.location?.href)
  const isFile = url.pathname.endsWith('.json')
  if (!isFile && !url.pathname.endsWith('/')) url.pathname += '/'
  return {
    name: new URL('.', url).pathname.replace(/^\/|\/(resolve\/[^/]+\/)?$/g, ''),
    pathOf: (file) => (isFile && file === FILES.tokenizer ? url.href : new URL(file, url).href + url.search),
    async read(path) {
      const response = await fetch(path)
      // The server of a one-page app answers with that page for any file that it lacks.
      const isPage = response.headers.get('content-type')?.startsWith('text/html')
      if (response.ok && !isPage) return new Uint8Array(await response.arrayBuffer())
      await response.body?.cancel()
      if (response.ok || response.status === 404) return undefined
      throw new Error(`the server answered with status ${response.status}`)
    },
  }
}
