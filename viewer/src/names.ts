// C++ names, short enough to read.

const LONGEST_ARGUMENTS = 24;
// Words in template arguments that many kernels of a framework share, and that so tell none from another.
const COMMON =
  /^(bool|char|const|double|float|long|short|signed|unsigned|void|true|false|auto|lambda|operator|array|tuple|Array|BFloat16|Half|__half|__nv_bfloat16|Tensor(Iterator|List)\w*|\w*OffsetCalculator|(Load|Store)With\w*|gpu_kernel\w*|func_wrapper_t|ReduceOp|[AB]?(Unary|Binary)Functor|(Unary|Binary|Ternary|Pointwise)Op\w*)$/;

/** The text outside all brackets, and that inside the last pair of angle brackets. Nothing if they do not pair up. */
function parts(name: string): [outside: string, templated: string] | undefined {
  let [outside, templated, depth, start] = ['', '', 0, 0];
  for (let i = 0; i < name.length; i++) {
    if (name[i] === '<' || name[i] === '(') {
      if (depth++ === 0) start = i;
    } else if (name[i] === '>' || name[i] === ')') {
      if (--depth < 0) return undefined;
      if (depth === 0 && name[i] === '>') templated = name.slice(start + 1, i);
    } else if (depth === 0) {
      outside += name[i];
    }
  }
  return depth === 0 ? [outside, templated] : undefined;
}

function telling(templated: string): string {
  const bare = templated.replace(/\b\w+::/g, '').trim();
  if (bare.length <= LONGEST_ARGUMENTS) return bare && `<${bare}>`;
  const words = [...new Set(bare.match(/\b[A-Za-z_]\w{3,}/g))].filter((word) => !COMMON.test(word));
  return words.length > 0 ? `<…${words.slice(0, 2).join(', ')}>` : '';
}

/** "fill<float>" from "void ns::fill<float>(float*)". Of long template arguments it keeps two words; other text, all. */
export function shortName(name: string): string {
  if (!/^[\w(].*[>)]( const)?$/s.test(name)) return name;
  const [outside, templated] = parts(name.replaceAll('(anonymous namespace)::', '')) ?? ['', ''];
  const match = /^(?:void |(?:std::)?enable_if::type )?(?:\w+::)*(~?\w+)(?: const)?$/.exec(outside);
  return match && match[1] !== 'operator' ? match[1] + telling(templated) : name;
}

/**
 * The text to search for in place of a shortened name, which is part of no name. Of the texts that all the `names` it
 * may stand for hold, it is the one that fewest others do.
 */
export function searchFor(text: string, names: string[]): string {
  const words = text.match(/\w+/g);
  if (!text.includes('…') || !words) return text;
  const holds = (name: string, part: string) => name.toLowerCase().includes(part.toLowerCase());
  const exact = names.filter((name) => shortName(name) === text.trim());
  const meant = exact.length > 0 ? exact : names.filter((name) => words.every((word) => holds(name, word)));
  if (meant.length === 0) return text.split('…').reduce((a, b) => (b.length > a.length ? b : a));
  let start = meant[0];
  for (const name of meant) while (!name.startsWith(start)) start = start.slice(0, -1);
  const found = (part: string) => names.filter((name) => holds(name, part)).length;
  return [start, ...words].filter(Boolean).reduce((a, b) => (found(b) < found(a) ? b : a));
}
