/** Five tools, each with four requests that one call to it would meet. */
import { z } from 'zod'

const errands = {
  get_forecast: {
    description: 'The weather forecast for a city.',
    schema: z.strictObject({ city: z.string(), days: z.int().min(1).max(14), unit: z.enum(['celsius', 'fahrenheit']) }),
    requests: [
      'What will the weather be in Oslo for the next three days, in celsius?',
      'Give me a week of forecast for Denver, in Fahrenheit.',
      'Will it rain in Lima tomorrow?',
      'I need two weeks of weather for Perth, in °C.',
    ],
  },
  add_event: {
    description: 'Adds an event to the calendar.',
    schema: z.strictObject({
      title: z.string(),
      date: z.string().regex(/^\d{4}-\d{2}-\d{2}$/),
      start: z.string().regex(/^\d{2}:\d{2}$/),
      minutes: z.int().positive(),
    }),
    requests: [
      'Put the dentist in my calendar on 4 March 2026 at 9 am, for half an hour.',
      'Add a team lunch on 2026-05-12 at 12:30, 90 minutes.',
      'Schedule a call with Ana for June 1st 2026, 3pm to 4pm.',
      'Add yoga to my calendar: 7/14/2026, 6:15 in the evening, one hour.',
    ],
  },
  send_email: {
    description: 'Sends an email.',
    schema: z.strictObject({
      to: z.array(z.string()).min(1),
      subject: z.string(),
      priority: z.enum(['low', 'normal', 'high']),
    }),
    requests: [
      'Email kim@example.com with the subject Budget, high priority.',
      'Send an urgent email to ops@example.com with the subject Outage.',
      'Mail lee@example.com and sam@example.com, subject Picnic, low priority.',
      'Write to pat@example.com with the subject Hello.',
    ],
  },
  place_order: {
    description: 'Orders goods.',
    schema: z.strictObject({
      items: z.array(z.strictObject({ name: z.string(), quantity: z.int().positive() })).min(1),
      express: z.boolean(),
    }),
    requests: [
      'Order three notebooks, express.',
      'Order 2 lamps and a chair, with standard delivery.',
      'Buy a dozen eggs for me. No hurry.',
      'I want five cables and two chargers shipped express.',
    ],
  },
  set_light: {
    description: "Sets the brightness of a room's light.",
    schema: z.strictObject({
      room: z.enum(['kitchen', 'bedroom', 'living_room']),
      brightness: z.number().min(0).max(1),
    }),
    requests: [
      'Set the kitchen light to 80%.',
      'Turn the bedroom light off.',
      'Dim the living room to half.',
      'Full brightness in the kitchen, please.',
    ],
  },
}

/** A request offers only its own tool, since a valid call to another would be worth nothing. */
export const requests = Object.entries(errands).flatMap(([name, { description, schema, requests }]) => {
  const { $schema, ...parameters } = z.toJSONSchema(schema)
  const tools = [{ type: 'function', function: { name, description, parameters } }]
  return requests.map((content) => ({ messages: [{ role: 'user', content }], tools }))
})

/** zod judges, so the verdict owes nothing to unbraid's validator. */
export function isValid({ name, arguments: text }) {
  try {
    return errands[name].schema.safeParse(JSON.parse(text)).success
  } catch {
    return false
  }
}
