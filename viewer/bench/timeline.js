// Opens each report's timeline in Chromium, moves about in it, and prints what that took as JSON. See bench/timeline_rows.py.
import { readFileSync } from 'node:fs';
import { finish, openTab, serve, settled } from '../tests/support/viewer.js';

const MOVES = 120;
const NARROWEST_NS = 10_000;
const TICKS_IN_A_SECOND = 100;

const megabytes = (pid, field) =>
  (RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1] * 1024) / 1e6;

/** Without the browser's own code, which all tabs share. */
const peakOwnMegabytes = (pid) => megabytes(pid, 'VmHWM') - megabytes(pid, 'RssFile');

function cpuSeconds(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ');
  return (Number(fields[11]) + Number(fields[12])) / TICKS_IN_A_SECOND;
}

const percentile95 = (values) => values.toSorted((a, b) => a - b)[Math.ceil(0.95 * values.length) - 1];

/** Runs in the page. Each move goes to a random place at a random zoom, so little of it was seen before. */
async function wander({ moves, narrowest }) {
  const { from, to, events } = (await (await fetch('api/timeline', { method: 'POST', body: '' })).json()).answer;
  const root = document.querySelector('.timeline');
  const [answered, drawn] = [[], []];
  for (let move = 0; move < moves; move++) {
    const ns = Math.round(narrowest * ((to - from) / narrowest) ** ((move + Math.random()) / moves));
    const start = Math.round(from + Math.random() * (to - from - ns));
    performance.clearResourceTimings();
    const began = performance.now();
    await new Promise((done) => {
      const watcher = new MutationObserver(() => root.ariaBusy === 'false' && (watcher.disconnect(), done()));
      watcher.observe(root, { attributeFilter: ['aria-busy'] });
      location.replace(`#/timeline?from=${start}&to=${start + ns}`);
    });
    drawn.push(performance.now() - began);
    const asked = performance.getEntriesByType('resource');
    if (asked.length) answered.push(Math.max(...asked.map((one) => one.responseEnd)) - asked[0].startTime);
  }
  if (document.querySelector('[role=alert]')) throw new Error(document.querySelector('[role=alert]').textContent);
  return { events, answered, drawn };
}

async function measure(report) {
  const { page, errors } = await openTab({ url: '' }, 'data:text/html,<main></main>', { reducedMotion: 'reduce' });
  const began = performance.now();
  const seconds = () => (performance.now() - began) / 1000;
  const { url, child } = await serve(report);
  const firstAnswer = page.waitForResponse(`${url}api/timeline_picture`);
  await page.goto(`${url}#/timeline`, { waitUntil: 'commit' });
  await (await firstAnswer).finished();
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  const first = seconds();
  await settled(page);
  const whole = seconds();
  const wholeCpu = cpuSeconds(child.pid);

  const { events, answered, drawn } = await page.evaluate(wander, { moves: MOVES, narrowest: NARROWEST_NS });
  if (errors.length) throw new Error(errors.join('\n'));
  const { processInfo } = await (
    await page.context().browser().newBrowserCDPSession()
  ).send('SystemInfo.getProcessInfo');
  const tabs = processInfo.filter(({ type }) => type === 'renderer').map(({ id }) => id);
  const figures = {
    events,
    first,
    whole,
    whole_cpu: wholeCpu,
    answered: percentile95(answered),
    answered_cpu: (1000 * (cpuSeconds(child.pid) - wholeCpu)) / MOVES,
    drawn: percentile95(drawn),
    server: megabytes(child.pid, 'VmHWM'),
    tab: Math.max(...tabs.map(peakOwnMegabytes)),
    tab_resident: Math.max(...tabs.map((pid) => megabytes(pid, 'VmHWM'))),
  };
  await page.close();
  child.kill();
  return figures;
}

const measured = {};
try {
  for (const report of process.argv.slice(2)) measured[report] = await measure(report);
} finally {
  await finish();
}
console.log(JSON.stringify(measured));
