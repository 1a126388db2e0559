import { type JSONVisitor, parse, printParseErrorCode, visit } from 'jsonc-parser'
import { InputError } from './errors.ts'
import { readText } from './read.ts'

/** JSON with comments and trailing commas. A key that is given twice is refused, since one value would be lost. */
export async function readJsonc(path: string): Promise<unknown> {
  const source = await readText(path)
  const seen = new Set<string>()
  const refuse = (line: number, problem: string) => {
    throw new InputError(`${path}:${line + 1}`, problem)
  }
  const visitor: JSONVisitor = {
    onError: (code, _offset, _length, line) => refuse(line, `not valid JSON: ${printParseErrorCode(code)}`),
    onObjectProperty(key, _offset, _length, line, _column, above) {
      const place = JSON.stringify([...above(), key])
      if (seen.has(place)) refuse(line, `the key ${JSON.stringify(key)} is given twice`)
      seen.add(place)
    },
  }
  visit(source, visitor, { allowTrailingComma: true })
  return parse(source)
}
