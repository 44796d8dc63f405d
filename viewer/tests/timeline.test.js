import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { exported, program, root, scratch, serve, settled, visit, warpglass } from './support/viewer.js';

const TRAIN = 'examples/reports/h100-train.wgr';
const STREAMS = 'examples/pairs/h100/two_streams.wgr';
const SAMPLES = process.env.WARPGLASS_SAMPLE_TRACES ?? join(root, '../shared/traces');
const STREAM = 'p0.g0.stream7';

const train = await serve(TRAIN);
const open = (t, site, query = '') => visit(t, site, `#/timeline?${query}`);
const query = (report, sql) => JSON.parse(warpglass('query', report, sql, '--format', 'json'));
const grouped = (number) => number.toLocaleString('en-US');
const seconds = (ns) => `${(ns / 1e9).toFixed(9)} s`;

function synthetic(name, ...words) {
  const path = join(scratch, name);
  execFileSync(join(dirname(program), '../bench/make_report'), [...words, path]);
  return path;
}

const text = (page, label) => page.getByLabel(label, { exact: true }).textContent();
const fact = (page, name) => page.locator(`.tl-facts dt:text-is("${name}") + dd`).textContent();
const names = (page) => page.locator('.tl-name .tl-title > span').allTextContents();

async function press(page, ...keys) {
  for (const key of keys) {
    await page.keyboard.press(key);
    await settled(page);
  }
}

/** A point in a line's first row, `part` of the way across. */
async function pointIn(page, node, part = 0.5) {
  const plot = await page.locator('.tl-screen canvas').boundingBox();
  const line = await page.locator(`[data-node="${node}"]`).boundingBox();
  return [plot.x + part * plot.width, line.y + 11];
}

async function click(page, node, part) {
  await page.mouse.click(...(await pointIn(page, node, part)));
  await settled(page);
}

/** How many pixels across a line are coloured, and not grey. */
async function coloured(page, node, row = 0) {
  const [, y] = await pointIn(page, node);
  return page.locator('.tl-screen canvas').evaluate(
    (canvas, y) => {
      const { data } = canvas.getContext('2d').getImageData(0, y - canvas.getBoundingClientRect().top, canvas.width, 1);
      return data.filter((red, i) => i % 4 === 0 && Math.abs(red - data[i + 2]) > 30).length;
    },
    y + 19 * row,
  );
}

async function inAddress(page, holds) {
  await page.waitForURL((url) => holds(Object.fromEntries(new URLSearchParams(url.hash.split('?')[1]))));
  return Object.fromEntries(new URLSearchParams(page.url().split('?')[1]));
}

const around = ({ start_ns: start, end_ns: end }) => `from=${2 * start - end}&to=${2 * end - start}`;

test('a kernel of an H100 shows its facts, and leads to its call and back', async (t) => {
  const [kernel] = query(
    TRAIN,
    `SELECT k.*, c.name AS called, c.start_ns AS called_ns FROM kernels k JOIN api_calls c USING (process, correlation)
     WHERE k.id = 30000`,
  );
  const page = await open(t, train, around(kernel));
  await click(page, STREAM);
  assert.equal(await fact(page, 'Start'), seconds(kernel.start_ns));
  assert.equal(await fact(page, 'Grid'), `${kernel.grid_x} × ${kernel.grid_y} × ${kernel.grid_z}`);
  assert.equal(await fact(page, 'Registers'), String(kernel.registers));
  assert.match(await page.getByText('Open kernel').getAttribute('href'), new RegExp(`class=${kernel.class}`));

  const before = await inAddress(page, ({ event }) => event);
  await page.getByRole('button', { name: kernel.called }).click();
  await settled(page);
  assert.equal(await fact(page, 'Start'), seconds(kernel.called_ns));
  await inAddress(page, ({ event }) => event !== before.event);
  await page.goBack();
  await settled(page);
  assert.equal(await fact(page, 'Start'), seconds(kernel.start_ns));
});

test('search and a selection count what SQL counts', async (t) => {
  const steps = query(TRAIN, "SELECT start_ns FROM ranges WHERE name = 'optimizer' ORDER BY 1");
  const [{ n: projected }] = query(TRAIN, "SELECT count(*) AS n FROM gpu_ranges WHERE name = 'optimizer'");
  const page = await open(t, train, 'search=OPTIMIZER');
  assert.match(await text(page, 'Matches'), new RegExp(`^${steps.length + projected} matches`));
  await press(page, 'n');
  assert.equal(await fact(page, 'Start'), seconds(steps[0].start_ns));

  await press(page, 'Escape', 'z');
  await page.keyboard.down('Shift');
  await page.mouse.move(...(await pointIn(page, STREAM, 0.7)));
  await page.mouse.down();
  await page.mouse.move(...(await pointIn(page, STREAM, 0.85)));
  await page.mouse.up();
  const [from, to] = (await inAddress(page, ({ select }) => select)).select.split('_');
  await settled(page);
  const inside = (table) => `SELECT count(*) FROM ${table} WHERE stream = 7 AND end_ns > ${from} AND start_ns < ${to}`;
  const [{ n }] = query(TRAIN, `SELECT (${['kernels', 'copies', 'memsets'].map(inside).join(') + (')}) AS n`);
  assert.ok(n > 10_000);
  assert.match(await text(page, 'Selection'), new RegExp(`${grouped(n)} events on 1 track`));

  const field = page.getByLabel('Search events');
  await field.fill('reduce_kernel<…sum_functor>');
  await page
    .getByLabel('Matches')
    .filter({ hasText: /^4,920 matches/ })
    .waitFor();
  await press(page, 'Enter');
  const first = await fact(page, 'Start');
  await press(page, 'Enter');
  assert.notEqual(await fact(page, 'Start'), first);
  await press(page, 'w');
  assert.equal(await field.inputValue(), 'reduce_kernel<…sum_functor>');
});

test('the wheel, dragging, the keys and the minimap move the view', async (t) => {
  const page = await open(t, train, 'from=10000000000&to=10010000000');
  let view = { from: 10e9, to: 10.01e9 };
  const moved = async (gesture) => {
    const before = view;
    await gesture();
    await settled(page);
    const { from, to } = await inAddress(page, (now) => Number(now.from) !== before.from);
    view = { from: Number(from), to: Number(to) };
    const ns = before.to - before.from;
    return { zoom: (view.to - view.from) / ns, pan: (view.from + view.to - before.from - before.to) / 2 / ns };
  };
  const drag = async (from, to) => {
    await page.mouse.move(...from);
    await page.mouse.down();
    await page.mouse.move(...to);
    await page.mouse.up();
  };
  assert.equal(await text(page, 'Time in view'), '10.0 ms');
  const dragged = await moved(async () => drag(await pointIn(page, STREAM, 0.75), await pointIn(page, STREAM, 0.5)));
  assert.ok(Math.abs(dragged.pan - 0.25) < 0.01 && Math.abs(dragged.zoom - 1) < 0.01);
  const wheeled = await moved(() => page.mouse.wheel(0, -200));
  assert.ok(wheeled.zoom < 0.6 && Math.abs(wheeled.pan) < 0.01);
  assert.ok((await moved(() => press(page, 's'))).zoom > 1.1);
  assert.ok((await moved(() => press(page, 'a'))).pan < -0.03);
  const { x, y, width } = await page.getByLabel('Minimap and ruler').boundingBox();
  await moved(() => drag([x + width * 0.25, y + 15], [x + width * 0.5, y + 15]));
  assert.match(await text(page, 'Time in view'), /^3\.0\d s$/);
});

test('tracks fold, pin and filter, and a link keeps all that', async (t) => {
  const page = await open(t, train);
  await page
    .getByRole('button', { name: /^GPU 0/ })
    .first()
    .click();
  await page.locator('.tl-name', { hasText: 'Power' }).hover();
  await page.getByLabel('Pin Power').click();
  await inAddress(page, ({ pin, toggle }) => pin && toggle);
  await page.reload();
  await settled(page);
  const shown = await names(page);
  assert.equal(shown[0], 'Power');
  assert.ok(!shown.includes('Stream 7'));
  assert.ok((await coloured(page, 'p0.g0')) > 200, 'the folded GPU shows its work');
  await page.mouse.move(...(await pointIn(page, await page.locator('.tl-pinned .tl-name').getAttribute('data-node'))));
  await settled(page);
  assert.match(await page.getByRole('tooltip').textContent(), /^Power: 1\d\d W/);

  await page.getByLabel('Filter tracks').fill('autograd');
  await settled(page);
  assert.deepEqual(await names(page), ['Power', 'Process 4241', 'Thread 4288', 'CUDA calls', 'Code loading']);
});

test('an export shows the same critical path and launches as the server', async (t) => {
  const [long] = query(STREAMS, "SELECT * FROM kernels WHERE name LIKE 'long_branch%' LIMIT 1 OFFSET 50");
  const [{ n }] = query(STREAMS, "SELECT count(*) AS n FROM kernels WHERE name LIKE 'long_branch%'");
  for (const site of [await serve(STREAMS), exported(STREAMS)]) {
    const page = await open(t, site, `critical=1&${around(long)}`);
    await click(page, 'p0.path');
    assert.equal(await page.locator('.tl-panel h2').textContent(), 'long_branch');
    assert.equal(await fact(page, 'Start'), seconds(long.start_ns));
    assert.match(await page.locator('.tl-relatives').textContent(), /Launched bycudaLaunchKernel/);
    await page.getByText('Find all').click();
    await settled(page);
    assert.match(await text(page, 'Matches'), new RegExp(`^${n} matches`));
    await press(page, 'ArrowRight');
    assert.ok(parseFloat(await fact(page, 'Start')) * 1e9 >= long.end_ns);
  }
});

test('a nanosecond in an hour is drawn, and its name is text', async (t) => {
  const name = '<script>console.error(1)</script><img src=x>';
  const path = join(scratch, 'sparse.json');
  const event = (name, tid, ts, dur) => ({ ph: 'X', name, pid: 1, tid, ts, dur });
  writeFileSync(path, JSON.stringify([event('hour', 1, 0, 3600e6), event(name, 2, 1800e6, 0.001)]));
  for (const site of [await serve(path), exported(path)]) {
    const page = await open(t, site);
    assert.ok([1, 2].includes(await coloured(page, 'p0.t2.ranges')));
    await click(page, 'p0.t2.ranges');
    assert.equal(await page.locator('.tl-panel h2').textContent(), name);
    assert.equal(await fact(page, 'Duration'), '1 ns');
  }
});

test('of a thousand ranks only those on the screen are drawn, with their messages', async (t) => {
  const report = synthetic('ranks.wgr', '--ranks', '1000', '--steps', '3');
  const [sent] = query(report, 'SELECT * FROM messages WHERE sender = 900 AND receiver = 901 ORDER BY send_ns LIMIT 1');
  const page = await open(t, await serve(report), around({ start_ns: sent.send_ns, end_ns: sent.receive_ns }));
  assert.ok((await names(page)).length < 40);
  await page.getByLabel('Filter tracks').fill('rank 900, rank 901');
  await settled(page);
  assert.deepEqual(await names(page), ['Rank 900', 'Rank 901']);
  const [[x0, y0], [x1, y1]] = [await pointIn(page, 'p900', 1 / 3), await pointIn(page, 'p901', 2 / 3)];
  await page.mouse.move(0.8 * x0 + 0.2 * x1, 0.8 * y0 + 0.2 * y1 + 1);
  await settled(page);
  assert.match(await page.getByRole('tooltip').textContent(), /^Rank 900 → rank 901/);
});

test('an export of too many events says that it is coarser', async (t) => {
  const page = await open(t, exported(synthetic('long.wgr', '--launches', '250000')));
  assert.match(await page.locator('.notice').textContent(), /coarser timeline.* up to 500,000, and this run has 52\d,/);
  assert.ok((await coloured(page, STREAM)) > 1000);
  assert.equal(await page.getByLabel('Search events').count(), 0);
});

test('counters alone give the command that records a timeline', async (t) => {
  const page = await open(t, await serve('tests/foreign/nvprof-metrics.log'));
  assert.equal(await page.locator('.empty pre').textContent(), 'warpglass record -- ./app');
});

test('start times that a file lacks are said to be made up', async (t) => {
  const page = await open(t, await serve('tests/foreign/ncu-details.csv'));
  assert.match(await page.locator('.notice').first().textContent(), /no start times/);
});

const overlapping = join(SAMPLES, 'kineto/b200-llm-rank0-of-8.json.gz');
const skip = !existsSync(overlapping) && `no sample traces in ${SAMPLES}: set WARPGLASS_SAMPLE_TRACES`;

test('kernels that overlap in one stream are all there', { skip }, async (t) => {
  const page = await open(t, await serve(overlapping), `select=0_999000000000_${STREAM}`);
  const [{ n }] = query(overlapping, 'SELECT (SELECT count(*) FROM copies) + (SELECT count(*) FROM memsets) AS n');
  assert.match(await text(page, 'Selection'), new RegExp(`${768 + n} events on 1 track`));
  assert.ok((await coloured(page, STREAM, 1)) > 20, 'they have a second row');
});
