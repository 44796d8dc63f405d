import { type Parameters, source } from '../../data/source';
import { type Events, type PackedPicture, type Span, unpack } from './answers';

export function servedEvents(report: number): Events {
  const ask = <T>(route: string, parameters: Parameters) =>
    source.ask<T>(`timeline_${route}`, { report, ...parameters });
  const whole = ({ from, to }: Span) => ({ from: Math.floor(from), to: Math.ceil(to) });
  return {
    picture: (strips, span, shift) =>
      ask<PackedPicture>('picture', { strips: strips.join(), ...whole(span), shift }).then(unpack),
    byId: (id) => ask('event', { id }),
    at: (strip, span) => ask('event', { strip, ...whole(span) }),
    next: (text, step, time, id) => ask('next', { text, step, time: Math.round(time), id }),
    matches: (text, span, shift) => ask('matches', { text, ...whole(span), shift }),
    arrows: (tracks, span, launches, messages) =>
      ask('arrows', { tracks: tracks.join(), ...whole(span), launches: Number(launches), messages: Number(messages) }),
    select: (tracks, span) => ask('selection', { tracks: tracks.join() || undefined, ...whole(span) }),
  };
}
