// Ways to show a body's bytes, none of which changes a digit or the order of keys.
const JSON_TOKEN = /"(?:[^"\\]+|\\.)*"?|[{[]\s*[}\]]|[{}[\],:]|[^\s{}[\],:"]+/gs;
const DEEPEST = 40;
const HEX_WIDTH = 16;

/** The text of UTF-8 bytes, or null if they are no text. Bytes that are cut may end inside a character. */
export function textOf(bytes, isCut) {
  try {
    const text = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes, { stream: isCut });
    // Terminals' colour codes are text.
    return bytes.some((byte) => byte < 7 || (byte > 13 && byte < 27)) ? null : text;
  } catch {
    return null;
  }
}

/** JSON with a line for each value. Only the spaces between its tokens change. */
export function indented(json) {
  let depth = 0;
  const newLine = () => `\n${'  '.repeat(Math.max(0, Math.min(depth, DEEPEST)))}`;
  const spaced = ([token]) => {
    if (token === '{' || token === '[') {
      depth += 1;
      return token + newLine();
    }
    if (token === '}' || token === ']') {
      depth -= 1;
      return newLine() + token;
    }
    if (token === ',') return `,${newLine()}`;
    return token === ':' ? ': ' : token;
  };
  return Array.from(json.matchAll(JSON_TOKEN), spaced).join('');
}

export const hexOf = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join(' ');

export function hexDump(bytes) {
  const lines = [];
  for (let offset = 0; offset < bytes.length; offset += HEX_WIDTH) {
    const part = bytes.subarray(offset, offset + HEX_WIDTH);
    const letters = Array.from(part, (byte) => (byte > 31 && byte < 127 ? String.fromCharCode(byte) : '.')).join('');
    lines.push(`${offset.toString(16).padStart(8, '0')}  ${hexOf(part).padEnd(3 * HEX_WIDTH)} ${letters}`);
  }
  return lines.join('\n');
}
