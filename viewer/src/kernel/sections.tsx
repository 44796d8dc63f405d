// The cards of the counters' sections.
import type { ComponentChildren } from 'preact';
import { Card, Prose, tip } from '../widgets';
import { Bars, FigureList, FigureTables, type Of, RankedBars, SectionCard, standalone } from './figures';
import { MemoryChart } from './memory-chart';
import { OccupancyCurves } from './occupancy';
import { changeText, errorText, readingText } from './readings';
import { Roofline } from './roofline';

function SpeedOfLight({ readings }: Of) {
  // The smallest set of counters already gives a few of these.
  const section = readings.section('speed_of_light');
  const known = section.figures.filter(({ id }) => readings.own(id).value !== undefined);
  if (known.length === 0) return null;
  const colour = ({ id }: { id: string }) => (/^(memory|l1|l2|dram)_/.test(id) ? 'copy' : 'kernel');
  const isWhole = ({ id }: { id: string }) => id === 'compute_busy' || id === 'memory_busy';
  return (
    <Card title={section.title} about={`${section.meaning}.`}>
      {known.some(isWhole) && (
        <Bars readings={readings} figures={known.filter(isWhole)} full={1} colour={colour} large />
      )}
      <Bars readings={readings} figures={known.filter((figure) => !isWhole(figure))} full={1} colour={colour} />
    </Card>
  );
}

function Scheduler({ readings }: Of) {
  return (
    <SectionCard readings={readings} name="scheduler">
      {({ figures }) => {
        const warps = figures.filter(({ unit }) => unit === 'warp');
        const values = warps.flatMap(({ id }) => [readings.own(id).value ?? 0, readings.before(id).value ?? 0]);
        return (
          <>
            <Bars readings={readings} figures={warps} full={Math.max(...values)} large />
            <FigureList readings={readings} figures={figures.filter(({ unit }) => unit !== 'warp')} />
          </>
        );
      }}
    </SectionCard>
  );
}

function Ranked({
  readings,
  name,
  column,
  most,
  full,
}: Of & { name: string; column: string; most?: number; full?: number }) {
  return (
    <SectionCard readings={readings} name={name}>
      {(section) => (
        <>
          <RankedBars readings={readings} section={section} column={column} most={most} full={full} />
          <FigureList readings={readings} figures={standalone(section)} />
        </>
      )}
    </SectionCard>
  );
}

function Listed({ readings, name }: Of & { name: string }) {
  return (
    <SectionCard readings={readings} name={name}>
      {({ figures }) => <FigureList readings={readings} figures={figures} />}
    </SectionCard>
  );
}

function Metrics({ readings }: Of) {
  const { metrics } = readings.kernel;
  if (metrics.length === 0) return null;
  return (
    <Card title="Other metrics" about="Counters that were asked for by name, or imported, for a mean launch.">
      <div class="figure-list single">
        {metrics.map(({ name, unit, remark, reading }) => {
          const before = readings.baseline?.metrics.find((other) => other.name === name)?.reading;
          return (
            <div
              tabIndex={0}
              {...tip(
                <>
                  <b>{name}</b>
                  <p>{remark}</p>
                  {unit && <p>Unit: {unit}</p>}
                </>,
              )}
            >
              <span class="cut muted">{name}</span>
              <span class="value number">
                <small class="muted">{errorText(reading, unit)}</small>
                {readingText(reading, unit)}
                {readings.baseline && <small class="change">{changeText(reading.value, before?.value, unit)}</small>}
              </span>
            </div>
          );
        })}
      </div>
    </Card>
  );
}

function Missing({ readings }: Of) {
  const missing = readings.sections.filter(({ name, option }) => !readings.has(name) && option !== '--counters');
  const options = [...new Set(missing.map(({ option }) => option))];
  if (options.length === 0 || readings.kernel.measured === 0) return null;
  return (
    <Card title="Not recorded">
      {options.map((option) => (
        <p class="muted">
          {missing
            .filter((section) => section.option === option)
            .map(({ title }) => title)
            .join(', ')}
          : <Prose text={`\`warpglass record ${option} -- PROGRAM\``} />
        </p>
      ))}
    </Card>
  );
}

/** `children` go below the speed of light and the roofline. */
export function Sections({ readings, children }: Of & { children: ComponentChildren }) {
  return (
    <>
      <div class="side-by-side">
        <SpeedOfLight readings={readings} />
        <SectionCard readings={readings} name="roofline">
          {(section) => <Roofline readings={readings} section={section} />}
        </SectionCard>
      </div>
      {children}
      <SectionCard readings={readings} name="memory">
        {(section) => (
          <>
            <MemoryChart readings={readings} />
            <FigureList readings={readings} figures={standalone(section)} />
            <details class="more-figures">
              <summary>Requests, sectors and bank conflicts</summary>
              <FigureTables readings={readings} section={section} />
            </details>
          </>
        )}
      </SectionCard>
      <div class="side-by-side">
        <Ranked readings={readings} name="warp_states" column="Cycles" most={6} />
        <Scheduler readings={readings} />
      </div>
      <div class="side-by-side">
        <Ranked readings={readings} name="compute" column="Of peak" full={1} />
        <Ranked readings={readings} name="instructions" column="Share" full={1} />
      </div>
      <SectionCard readings={readings} name="occupancy">
        {({ figures }) => (
          <>
            <FigureList readings={readings} figures={figures} />
            <OccupancyCurves readings={readings} />
          </>
        )}
      </SectionCard>
      <Listed readings={readings} name="launch" />
      {readings.kernel.measured > 0 && <Listed readings={readings} name="summary" />}
      <Metrics readings={readings} />
      <Missing readings={readings} />
    </>
  );
}
