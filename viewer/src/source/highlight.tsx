// Just enough colour to find one's way in a line of code.
import type { Language } from './answers';

const KEYWORDS =
  '__\\w+__|auto|bool|break|case|char|const|constexpr|continue|def|do|double|else|float|for|half|if|in|int|long|return|size_t|static|struct|switch|template|typename|unsigned|void|while';
const NUMBER = String.raw`(?<![\w%.])(?:0[xfd][\da-fA-F]+|\d+\.?\d*(?:e[-+]?\d+)?[fu]?)\b`;

// The groups are a comment, a keyword or an operation, and a number.
const assembly = new RegExp(String.raw`(//.*)|((?<=^(?:@!?%?\w+ )?)[\w.:]+)|(${NUMBER})`, 'g');
const PATTERNS: Record<Language, RegExp> = {
  source: new RegExp(String.raw`(//.*|/\*.*?\*/|# .*)|(\b(?:${KEYWORDS})\b|#\w+)|(${NUMBER})`, 'g'),
  ptx: assembly,
  sass: assembly,
};
const CLASSES = ['', 'comment', 'keyword', 'literal'];

export function Highlighted({ language, text }: { language: Language; text: string }) {
  const pieces = text.split(PATTERNS[language]);
  return <>{pieces.map((piece, i) => (piece && i % 4 ? <span class={CLASSES[i % 4]}>{piece}</span> : piece))}</>;
}
