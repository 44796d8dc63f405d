// Figures as bars, lists and tables.
import type { ComponentChildren } from 'preact';
import { Card } from '../widgets';
import type { Figure, Section } from './answers';
import { type Readings, Value } from './readings';

export interface Of {
  readings: Readings;
}

interface BarsProps extends Of {
  figures: Figure[];
  /** The value of a full bar. */
  full: number;
  colour?: (figure: Figure) => string;
  large?: boolean;
}

export function Bars({ readings, figures, full, colour = () => 'kernel', large }: BarsProps) {
  const width = (value: number) => `${100 * Math.max(0, Math.min(1, value / (full || 1)))}%`;
  return (
    <div class={large ? 'bars large' : 'bars'}>
      {figures.map((figure) => {
        const [own, before] = [readings.own(figure.id).value, readings.before(figure.id).value];
        return (
          <div tabIndex={0} {...readings.explains(figure)}>
            <span class="cut">{figure.row || figure.label}</span>
            <span class="track">
              {own !== undefined && <i style={{ width: width(own), background: `var(--${colour(figure)})` }} />}
              {before !== undefined && <i class="baseline" style={{ width: width(before) }} />}
            </span>
            <Value readings={readings} id={figure.id} />
          </div>
        );
      })}
    </div>
  );
}

export function FigureList({ readings, figures }: Of & { figures: Figure[] }) {
  const shown = figures.filter(({ id }) => readings.own(id).status !== 'not_collected');
  if (shown.length === 0) return null;
  return (
    <div class="figure-list">
      {shown.map((figure) => (
        <div tabIndex={0} {...readings.explains(figure)}>
          <span class="cut muted">{figure.label}</span>
          <Value readings={readings} id={figure.id} />
        </div>
      ))}
    </div>
  );
}

export const standalone = (section: Section): Figure[] => section.figures.filter((figure) => !figure.table);

const distinct = (figures: Figure[], key: 'table' | 'row' | 'column') =>
  [...new Set(figures.map((figure) => figure[key]))].filter(Boolean);

/** A section's tables, without the rows that are all zero. */
export function FigureTables({ readings, section }: Of & { section: Section }) {
  const table = (heading: string) => {
    const figures = section.figures.filter((figure) => figure.table === heading);
    const columns = distinct(figures, 'column');
    const rows = distinct(figures, 'row').filter((row) =>
      readings.matters(figures.find((figure) => figure.row === row)!.id),
    );
    if (rows.length === 0) return null;
    const cell = (row: string, column: string) => {
      const figure = figures.find((one) => one.row === row && one.column === column);
      return figure ? (
        <td class="number" {...readings.explains(figure)}>
          <Value readings={readings} id={figure.id} />
        </td>
      ) : (
        <td />
      );
    };
    return (
      <div class="table-frame">
        <table class="data figures">
          <thead>
            <tr>
              <th>{heading}</th>
              {columns.map((column) => (
                <th class="number">{column}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <tr>
                <td>{row}</td>
                {columns.map((column) => cell(row, column))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    );
  };
  return <>{distinct(section.figures, 'table').map(table)}</>;
}

/** Nothing, if the section was not collected. */
export function SectionCard({
  readings,
  name,
  children,
}: Of & { name: string; children: (section: Section) => ComponentChildren }) {
  const section = readings.section(name);
  return readings.has(name) ? (
    <Card title={section.title} about={`${section.meaning}.`}>
      {children(section)}
    </Card>
  ) : null;
}

/** One column of a section's table as bars, the longest first. */
export function RankedBars({
  readings,
  section,
  column,
  most = 20,
  full,
}: Of & { section: Section; column: string; most?: number; full?: number }) {
  const size = ({ id }: Figure) => Math.max(readings.own(id).value ?? 0, readings.before(id).value ?? 0);
  const figures = section.figures
    .filter((figure) => figure.column === column && size(figure) > 0)
    .sort((a, b) => size(b) - size(a));
  const left = figures.splice(most);
  return (
    <>
      <Bars readings={readings} figures={figures} full={full ?? (figures[0] ? size(figures[0]) : 1)} />
      {left.length > 0 && (
        <details class="notes">
          <summary>{left.length} smaller</summary>
          <Bars readings={readings} figures={left} full={full ?? size(figures[0])} />
        </details>
      )}
    </>
  );
}
