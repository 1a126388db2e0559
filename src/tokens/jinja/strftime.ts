const DAY = 86_400_000

/** The codes that stand for several others. */
const SHORTHANDS: Record<string, string> = {
  c: '%a %b %e %H:%M:%S %Y',
  D: '%m/%d/%y',
  F: '%Y-%m-%d',
  h: '%b',
  r: '%I:%M:%S %p',
  R: '%H:%M',
  T: '%H:%M:%S',
  x: '%m/%d/%y',
  X: '%H:%M:%S',
}

const WEEKDAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ')
const MONTHS = 'January February March April May June July August September October November December'.split(' ')

/** Each code's text, or its number with the width and the filling that it has unless a flag says otherwise. */
function fieldsOf(date: Date): Record<string, string | [number, number, string?]> {
  const [year, month, weekday, hour] = [date.getFullYear(), date.getMonth(), date.getDay(), date.getHours()]
  const today = Date.UTC(year, month, date.getDate())
  const daysBefore = (today - Date.UTC(year, 0)) / DAY
  const sinceMonday = (weekday + 6) % 7
  // An ISO week belongs to the year of its Thursday.
  const thursday = today + (3 - sinceMonday) * DAY
  const isoYear = new Date(thursday).getUTCFullYear()
  const [dayName = '', monthName = ''] = [WEEKDAYS[weekday], MONTHS[month]]
  return {
    A: dayName,
    a: dayName.slice(0, 3),
    B: monthName,
    b: monthName.slice(0, 3),
    Y: [year, 1],
    y: [year % 100, 2],
    C: [Math.floor(year / 100), 2],
    m: [month + 1, 2],
    d: [date.getDate(), 2],
    e: [date.getDate(), 2, ' '],
    j: [daysBefore + 1, 3],
    w: [weekday, 1],
    u: [sinceMonday + 1, 1],
    G: [isoYear, 1],
    g: [isoYear % 100, 2],
    U: [Math.floor((daysBefore + 7 - weekday) / 7), 2],
    W: [Math.floor((daysBefore + 7 - sinceMonday) / 7), 2],
    V: [Math.floor((thursday - Date.UTC(isoYear, 0)) / DAY / 7) + 1, 2],
    H: [hour, 2],
    k: [hour, 2, ' '],
    I: [hour % 12 || 12, 2],
    l: [hour % 12 || 12, 2, ' '],
    M: [date.getMinutes(), 2],
    S: [date.getSeconds(), 2],
    f: [date.getMilliseconds() * 1000, 6],
    p: hour < 12 ? 'AM' : 'PM',
    P: hour < 12 ? 'am' : 'pm',
    s: [Math.floor(date.getTime() / 1000), 1],
    // transformers asks for the time without a zone.
    z: '',
    Z: '',
    n: '\n',
    t: '\t',
    '%': '%',
  }
}

const FILLINGS: Record<string, string> = { '-': '', _: ' ', 0: '0' }

/** Python's `strftime` on Linux, in English. */
export function strftime(pattern: string, date: Date): string {
  const fields = fieldsOf(date)
  return pattern.replace(/%([-_0^]?)(.)/g, (whole, flag: string, code: string) => {
    const shorthand = SHORTHANDS[code]
    const field = shorthand ? strftime(shorthand, date) : (fields[code] ?? whole)
    if (typeof field === 'string') return flag === '^' ? field.toUpperCase() : field
    return String(field[0]).padStart(field[1], FILLINGS[flag] ?? field[2] ?? '0')
  })
}
