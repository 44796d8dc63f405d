// Where answers come from: the server, or the HTML export that the page is part of. See src/serve/route.h.

export type Parameters = Record<string, string | number | undefined>;

export interface DataSource {
  /** False in an export. A control that needs the server is then hidden. */
  readonly live: boolean;
  /** Whether `ask` can have an answer. Always, from the server. */
  has(route: string, parameters?: Parameters): boolean;
  /** Rejects with a message for people. Aborting it also stops the server's work. */
  ask<T>(route: string, parameters?: Parameters, signal?: AbortSignal): Promise<T>;
}

/** The same text for the same parameters, in whatever order. */
export function queryOf(parameters: Parameters = {}): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) if (value !== undefined) query.set(name, String(value));
  query.sort();
  return query.toString();
}

const server: DataSource = {
  live: true,
  has: () => true,
  async ask<T>(route: string, parameters?: Parameters, signal?: AbortSignal) {
    const response = await fetch(`api/${route}`, { method: 'POST', body: queryOf(parameters), signal }).catch(
      (error) => {
        throw signal?.aborted ? error : new Error('The server does not answer. Is `warpglass view` still running?');
      },
    );
    if (!response.ok) throw new Error(await response.text());
    const reply = await response.json();
    if ('error' in reply) throw new Error(reply.error);
    return reply.answer as T;
  },
};

/** `packed` is gzip in base64, of lines in pairs: a route with its parameters, then the reply. */
async function embedded(packed: string): Promise<DataSource> {
  const binary = atob(packed);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'));
  const lines = (await new Response(unpacked).text()).split('\n');
  const keyOf = (route: string, parameters?: Parameters) => `${route}?${queryOf({ report: 0, ...parameters })}`;
  const replies = new Map<string, string>();
  for (let i = 0; i + 1 < lines.length; i += 2) {
    replies.set(keyOf(...(JSON.parse(lines[i]) as [string, Parameters])), lines[i + 1]);
  }
  return {
    live: false,
    has: (route, parameters) => replies.has(keyOf(route, parameters)),
    async ask<T>(route: string, parameters?: Parameters) {
      const text = replies.get(keyOf(route, parameters));
      if (text === undefined) throw new Error('This file does not hold that. Open the report with `warpglass view`.');
      const reply = JSON.parse(text);
      if ('error' in reply) throw new Error(reply.error);
      return reply.answer as T;
    },
  };
}

/** Ready before any page is drawn. */
export let source: DataSource = server;

export async function openSource(): Promise<void> {
  const answers = document.getElementById('answers');
  if (!answers) return;
  source = await embedded(answers.textContent ?? '');
  answers.remove();
}
