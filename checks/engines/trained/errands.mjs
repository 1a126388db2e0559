/** Five tools, each with eight requests that one call to it would meet. */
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
      'How hot will Cairo be over the next 5 days?',
      'Forecast for Boston, 2 days, degrees F please.',
      'Should I pack a coat for a weekend in Riga?',
      'Show ten days of Kyoto weather in metric units.',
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
      'Calendar: piano lesson, 2 February 2026, 16:00, 45 minutes.',
      'Block two hours for writing on January 20, 2026 from 8 in the morning.',
      'Add the board meeting on 30 September 2026 at noon. It lasts 3 hours.',
      'Create an event called Standup on 2026-04-07 at 9:05 for 15 minutes.',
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
      'Send jo@example.com an email titled Invoice 42. It is not important.',
      'Email a@example.com, b@example.com and c@example.com about Friday. Normal priority.',
      'Send a mail with the subject Keys to max@example.com, medium priority.',
      'Let eve@example.com know by email that the Report is ready, as soon as possible.',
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
      'Get me a kettle.',
      'Order 10 pens, 4 rulers and 1 stapler, not express.',
      'Please order a pair of gloves with the fastest delivery.',
      'Restock: 24 bottles of water, regular shipping.',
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
      'Set the Bedroom light to 0.3.',
      'Put the lounge light at a quarter.',
      'Living room light to 10 percent.',
      'Make the kitchen light very dim.',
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
