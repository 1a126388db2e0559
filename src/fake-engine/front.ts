import type { FakeRequestBody } from './requests.ts'

/** A request to a server that is imitated as routes of its own before a plain engine. */
export interface Visit {
  /** Such as `GET /v1/models`. */
  route: string
  body: FakeRequestBody
  model: string
  chatTemplate: string | undefined
  prompt: string | undefined
  /** Has the engine behind it play a turn. */
  generate(route: 'chat' | 'completions', body: FakeRequestBody): Response
}

/** Gives nothing for a route that the server lacks. */
export type Front = (visit: Visit) => Promise<Response | undefined> | Response | undefined

export function modelList(id: string, owned_by: string): Response {
  return Response.json({ object: 'list', data: [{ id, object: 'model', created: 0, owned_by }] })
}
