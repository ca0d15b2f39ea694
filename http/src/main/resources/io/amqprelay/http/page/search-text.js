// Sorts the search box's words and conditions into the parameters of a selection, which the relay then judges.
import { shortPath, stepsOf } from './field-path.js';

const QUOTES = '"“”„';
const PATH_CHARACTER = String.raw`[\p{L}\p{M}\p{N}_.$@\[\]\-]`;
const QUOTED = String.raw`"(?:\\.|[^"\\])*"|[“”„][^“”„]*[“”„]|'[^']*'(?![^\s&])`;
const VALUE = String.raw`${QUOTED}|[^\s&=${QUOTES}][^\s&${QUOTES}]*`;
const CONDITION = String.raw`((?:\\.|${PATH_CHARACTER})+)\s*(==|!=|>=|<=|=|>|<)\s*(${VALUE})`;
const WORDS = String.raw`(?:[${QUOTES}][^${QUOTES}]*[${QUOTES}]?|[^\s${QUOTES}])+`;
const TERM = new RegExp(`&*(?:${CONDITION}|${WORDS})`, 'gsu');
const IS_QUOTED = new RegExp(`^(?:${QUOTED})$`, 'su');
const TO_ESCAPE = new RegExp(String.raw`(\\.|${PATH_CHARACTER})|.`, 'gsu');

const PARAMETERS = ['feed', 'correlation_id', 'message_id'];
const ENVELOPE = /^(?:(?:routing_key|exchange|listener|body)$|(?:properties|headers)[.[])/;
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?$/i;

function unquoted(value) {
  const inner = value.slice(1, -1);
  const escapes = { n: '\n', r: '\r', t: '\t' };
  return value.startsWith('"') ? inner.replace(/\\(.)/gs, (_, letter) => escapes[letter] ?? letter) : inner;
}

function termsOf(text) {
  return [...text.matchAll(TERM)].map(([written, path, operator, value]) => {
    if (!path) return { written };
    const isQuoted = IS_QUOTED.test(value);
    const plain = isQuoted ? unquoted(value) : value;
    // The parts are what stands between wildcards.
    const parts = isQuoted ? [plain] : plain.split('*');
    return { written, path, operator: operator.replace('==', '='), value: plain, parts, isQuoted };
  });
}

function parameterOf({ written, path, operator, value, isQuoted }) {
  if (operator !== '=') throw new Error(`${written}: ${path} takes only =.`);
  return [path === 'feed' && !isQuoted && /[*#]/.test(value) ? 'match' : path, value];
}

function filterOf({ path, operator, parts }) {
  const literal = (part) => part.replace(/[\\&%()\s]/g, '\\$&');
  return `${path.replace(/^body(?:\.|(?=\[))/, '')}${operator}${parts.map(literal).join('%')}`;
}

function celTest(subject, { written, operator, value, parts, isQuoted }) {
  if (/[<>]/.test(operator)) {
    if (!NUMBER.test(value)) throw new Error(`${written}: ${operator} needs a number.`);
    return `dyn(${subject}) ${operator} ${value}`;
  }
  const not = operator === '!=' ? '!' : '';
  if (parts.length > 1) {
    const pattern = parts.map((part) => part.replace(/[\\^$.|?+()[\]{}]/g, '\\$&')).join('.*');
    return `${not}string(${subject}).matches(${JSON.stringify(`(?s)^${pattern}$`)})`;
  }
  const isAlsoLiteral = !isQuoted && (NUMBER.test(value) || /^(?:true|false)$/.test(value));
  const text = `dyn(${subject}) == ${JSON.stringify(value)}`;
  return `${not}(${isAlsoLiteral ? `${text} || dyn(${subject}) == ${value}` : text})`;
}

function whereOf(term) {
  const [root, ...steps] = stepsOf(term.path.replace(/^(?=headers[.[])/, 'properties.'));
  const follow = (subject, index) => {
    if (index === steps.length) return celTest(subject, term);
    const { name, item } = steps[index];
    if (item === 'any') return `${subject}.exists(item${index}, ${follow(`item${index}`, index + 1)})`;
    const key = { first: 0, last: `size(${subject}) - 1` }[item] ?? item ?? JSON.stringify(name);
    return follow(`${subject}[${key}]`, index + 1);
  };
  return follow(root.name, 0);
}

/** Gives `{pairs, words, filters, wheres}`. Throws if the text asks for something that the box cannot do. */
export function readSearch(text) {
  const read = { pairs: [], words: [], filters: [], wheres: [] };
  for (const term of termsOf(text)) {
    const { written, path, operator } = term;
    if (/^(?:OR|NOT|\|\|)$/.test(written)) {
      throw new Error(`A message must match all that is in the box. For ${written}, use Where under More.`);
    }
    if (/^failure[.[]/.test(path ?? '')) {
      throw new Error(`No condition reads ${path}. Use the screen Dead letters, or body.${path} for the body's field.`);
    }
    if (!path) read.words.push(...(/^(?:AND|&+)$/.test(written) ? [] : [written]));
    else if (PARAMETERS.includes(path)) read.pairs.push(parameterOf(term));
    else if (ENVELOPE.test(path)) read.wheres.push(whereOf(term));
    // A filter has neither >= nor <=.
    else if (/[<>]=/.test(operator)) {
      read.wheres.push(whereOf({ ...term, path: path.replace(/^(?!body[.[])/, 'body.') }));
    } else read.filters.push(filterOf(term));
  }
  return read;
}

/** No condition reads the other fields of a document, such as those that a template adds. */
export const canNarrow = (path) => path === 'feed' || /^body[.[]/.test(path) || ENVELOPE.test(path);

/** The text with a condition for one value of a listed path. Several feeds would widen it, so a feed replaces others. */
export function narrowed(text, path, value) {
  const name = shortPath(path).replace(TO_ESCAPE, (character, safe) => safe ?? `\\${character}`);
  const plain = typeof value === 'string' ? value : JSON.stringify(value);
  const escapes = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };
  const quoted = `"${plain.replace(/["\\\n\r\t]/g, (character) => escapes[character] ?? `\\${character}`)}"`;
  const added = `${name}=${/^[\p{L}\p{N}_.@:+-]+$/u.test(plain) ? plain : quoted}`;
  const isReplaced = (term) => term.written === added || (PARAMETERS.includes(name) && term.path === name);
  const kept = termsOf(text).filter((term) => !isReplaced(term));
  return [...kept.map(({ written }) => written), added].join(' ');
}
