import { useRef } from 'preact/hooks';
import { useAnswer } from '../data/answer';
import { session } from '../data/session';
import * as format from '../format';
import { changed, link, useAddress, useReport } from '../shell/address';
import type { Page } from '../shell/page';
import { Empty, Loaded, Notice, Prose, Tiles, tip, Warnings } from '../widgets';
import type { Tile } from '../widgets/blocks';
import type { Durations, Kernel, Kernels, LaunchClass, Section } from './answers';
import { type Baseline, BaselineChoice, useBaseline } from './baseline';
import { DurationCards } from './durations';
import { KernelList, shapeOf } from './list';
import { changeText, Readings } from './readings';
import { Sections } from './sections';
import './kernel.css';

function tilesOf(one: LaunchClass, readings: Readings, baseline: Baseline): Tile[] {
  const against = (change: string, usual: string) =>
    change ? <span class="change">{change === '=' ? 'as the baseline' : change}</span> : usual;
  const changeOf = (key: 'total_ns' | 'mean_ns' | 'launches') =>
    changeText(one[key], baseline.launchClass?.[key], 'ns');
  const figure = (id: string, label: string, detail: string): Tile[] =>
    readings.own(id).value === undefined
      ? []
      : [
          {
            label,
            value: readings.text(id),
            detail: against(readings.change(id), detail),
            about: `${readings.figure(id).meaning}.`,
          },
        ];
  const achieved = figure('achieved_occupancy', 'Occupancy', `${readings.text('theoretical_occupancy')} possible`);
  const { measured } = readings.kernel;
  return [
    ...figure('duration', 'Mean duration', ''),
    ...(one.total_ns === null
      ? []
      : [
          {
            label: 'Total',
            value: format.duration(one.total_ns),
            detail: against(changeOf('total_ns'), `${format.cell(one.share, 'share')} of GPU time`),
            about: 'The durations of all its launches, summed.',
          },
        ]),
    {
      label: 'Launches',
      value: format.count(one.launches),
      detail: against(changeOf('launches'), measured ? `${format.count(measured)} measured` : ''),
      about: 'Launches with this name, grid, block, registers and shared memory. Counters come from the measured ones.',
    },
    ...figure('memory_throughput', 'DRAM throughput', `${readings.text('dram_busy')} of peak`),
    ...(achieved.length ? achieved : figure('theoretical_occupancy', 'Occupancy', 'theoretical')),
  ];
}

function conditionsOf({ gpu, measured, passes, caches }: Kernel): string[] {
  const how =
    measured && passes
      ? `${format.counted(passes, 'pass', 'passes')}${caches.length ? `, ${caches.join(' and ')} caches` : ''}`
      : '';
  return [gpu, how].filter(Boolean);
}

/** The kernel before stays until the next one's figures are there, so that the page keeps its place. */
function useShownKernel(wanted: number) {
  const kernel = useAnswer<Kernel>('kernel', { index: wanted });
  const shown = useRef({ index: wanted, kernel });
  if (kernel.value || kernel.error !== undefined) shown.current = { index: wanted, kernel };
  return shown.current;
}

/** Other pages sum a kernel over its classes, so their figures differ from this one's. */
function Siblings({ classes, one }: { classes: LaunchClass[]; one: LaunchClass }) {
  const all = classes.filter(({ name }) => name === one.name);
  if (all.length === 1) return null;
  const launches = all.reduce((sum, each) => sum + each.launches, 0);
  return (
    <p class="muted siblings">
      {all.indexOf(one) + 1} of {format.count(all.length)} launch classes of this kernel, with{' '}
      {format.count(one.launches)} of its {format.count(launches)} launches
      <a href={changed({ filter: one.name })}>List them</a>
    </p>
  );
}

function Details({ classes, wanted }: { classes: LaunchClass[]; wanted: number }) {
  const { index, kernel } = useShownKernel(wanted);
  const one = classes[index];
  const sections = useAnswer<Section[]>('sections', { report: 0 });

  const durations = useAnswer<Durations | null>('kernel_durations', { index });
  const baseline = useBaseline(index);
  const hasSource = session.reports[useReport()].rows.gpu_functions !== undefined;
  const name = format.shortName(one.name);
  const facts = [shapeOf(one), ...(kernel.value ? conditionsOf(kernel.value) : [])].filter(Boolean);
  return (
    <div class="page" aria-busy={baseline.waiting || index !== wanted}>
      <header class="kernel-head">
        <h1 class="cut" tabIndex={0} {...tip(one.name)}>
          {name}
        </h1>
        <BaselineChoice baseline={baseline} index={index} />
        <p class="muted">
          {facts.join(' · ')}
          {one.total_ns !== null && <a href={link('timeline', { search: one.name })}>Timeline</a>}
          {hasSource && <a href={link('source', { name: one.name })}>Source</a>}
        </p>
        <Siblings classes={classes} one={one} />
      </header>
      {baseline.trouble && <Notice text={baseline.trouble} />}
      <Loaded answer={sections.value ? kernel : { error: sections.error }}>
        {(own) => {
          const readings = new Readings(sections.value!, own, baseline.kernel);
          return (
            <>
              {own.verdict && (
                <p class="verdict">
                  <strong>{own.verdict}</strong>{' '}
                  <span>{own.explanation.replace(/^./, (letter) => letter.toUpperCase())}</span>
                </p>
              )}
              {own.measured === 0 && (
                <p class="muted">
                  <Prose text="It has no hardware counters. For what limits it, its roofline and its memory traffic: `warpglass record --counters=full -- PROGRAM`" />
                </p>
              )}
              <Tiles tiles={tilesOf(one, readings, baseline)} />
              {baseline.kernel && baseline.launchClass && (
                <p class="notes">
                  Changes are from <b>{format.shortName(baseline.launchClass.name)}</b> (
                  {[shapeOf(baseline.launchClass), ...conditionsOf(baseline.kernel)].filter(Boolean).join(' · ')}),
                  drawn in grey.
                </p>
              )}
              <Warnings warnings={baseline.caveats ?? own.caveats} />
              <Sections readings={readings}>
                <Loaded answer={durations}>
                  {(found) => found && one.launches > 1 && <DurationCards own={found} baseline={baseline.durations} />}
                </Loaded>
              </Sections>
            </>
          );
        }}
      </Loaded>
    </div>
  );
}

/** -1 if the address names one that is not there. */
function indexIn(classes: LaunchClass[], id: string | undefined, name: string | undefined): number {
  const byId = classes.findIndex((one) => String(one.class) === id);
  if (byId >= 0 || name === undefined) return id === undefined ? 0 : byId;
  const exact = classes.findIndex((one) => one.name === name);
  return exact >= 0 ? exact : classes.findIndex((one) => one.name.includes(name));
}

function KernelPage() {
  const kernels = useAnswer<Kernels>('kernels');
  const { parameters } = useAddress();
  return (
    <Loaded answer={kernels}>
      {({ classes }) => {
        if (classes.length === 0) {
          return (
            <Empty title="No kernels" command="warpglass record --counters=sol -- PROGRAM">
              This report holds no kernel launches. This records them, with hardware counters:
            </Empty>
          );
        }
        const index = indexIn(classes, parameters.class, parameters.name);
        return (
          <div class="kernel-page">
            <KernelList classes={classes} chosen={index} />
            <div class="kernel-details" data-scrolls tabIndex={-1}>
              {index < 0 ? (
                <Empty title="No such kernel">This report has no kernel of that name. Choose one from the list.</Empty>
              ) : (
                <Details classes={classes} wanted={index} />
              )}
            </div>
          </div>
        );
      }}
    </Loaded>
  );
}

export const kernelPage: Page = {
  id: 'kernel',
  title: 'Kernel',
  View: KernelPage,
  keys: [
    ['j  k', 'Next and previous kernel'],
    ['/', 'Filter the kernels'],
    ['b', 'Use this kernel as the baseline'],
  ],
};
