/** A model's files are missing or broken, or an id is not in its vocabulary. */
export class ModelError extends Error {
  override name = 'ModelError'
}

/** A request cannot be rendered with the model's chat template. */
export class PromptError extends Error {
  override name = 'PromptError'
}

/** The message of whatever was thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}
