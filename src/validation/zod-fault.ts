import { z } from 'zod'

/** What a schema found wrong, and where: `messages[0].role`, or nothing for the value as a whole. */
export function firstFault({ issues: [issue] }: z.ZodError): { path: string | undefined; message: string } {
  const { path, message } = deepest(issue as z.core.$ZodIssue)
  return { path: z.core.toDotPath(path) || undefined, message }
}

/** The first fault as one line. `whole` names the value, for a fault that is in no part of it. */
export function describeFault(error: z.ZodError, whole?: string): string {
  const { path = whole, message } = firstFault(error)
  return path ? `${path}: ${message}` : message
}

/** Of a union's alternatives, the one that matched furthest is the one that the client meant. */
function deepest(issue: z.core.$ZodIssue): { path: PropertyKey[]; message: string } {
  if (issue.code !== 'invalid_union') return issue
  const attempts = issue.errors.flatMap((issues) => issues.slice(0, 1).map(deepest))
  const best = attempts.reduce((a, b) => (b.path.length > a.path.length ? b : a), attempts[0] ?? { ...issue, path: [] })
  const message =
    best.path.length > 0 ? best.message : attempts.map((each) => each.message).join(', or ') || issue.message
  return { path: [...issue.path, ...best.path], message }
}
