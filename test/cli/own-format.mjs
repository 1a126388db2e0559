import { defineFormat, json } from 'unbraid'

export default defineFormat({
  id: 'own',
  turn: '[[bot]]',
  stops: ['[[done]]'],
  reasoning: { open: '[[ponder]]', close: '[[/ponder]]' },
  call: { open: '[[use {name}]]', close: '[[/use]]', body: json() },
})
