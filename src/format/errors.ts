/** A mistake in the caller's options or in a format's declaration. Its message names the fix. */
export class OptionsError extends Error {
  override name = 'OptionsError'
}
