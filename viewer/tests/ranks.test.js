import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { exported, program, scratch, serve, settled, visit } from './support/viewer.js';

/** A halo exchange in a ring, whose rank 1 is slow. */
function simulated(ranks) {
  const path = join(scratch, `halo-${ranks}.wgr`);
  execFileSync(join(dirname(program), '../bench/make_report'), ['--ranks', `${ranks}`, '--steps', '40', path]);
  return path;
}

const run = simulated(8);
const server = await serve(run, simulated(256));
const tile = (page, label) => page.locator(`.tile[data-label="${label}"] strong`).textContent();

/** Moves to a point of a picture, given in parts of its width and height, and returns what the tooltip says. */
async function point(page, picture, x, y) {
  const canvas = page.getByRole('img', { name: picture });
  await canvas.scrollIntoViewIfNeeded();
  await settled(page);
  const box = await canvas.boundingBox();
  await page.mouse.move(box.x + x * box.width, box.y + y * box.height);
  return page.getByRole('tooltip').textContent();
}

/** The mean opacity of each of the heat map's rows. */
const heatOfRows = (page, rows) =>
  page.getByRole('img', { name: 'Ranks by time' }).evaluate(
    (canvas, rows) =>
      Array.from({ length: rows }, (_, row) => {
        const { data } = canvas.getContext('2d').getImageData(0, ((row + 0.5) * canvas.height) / rows, canvas.width, 1);
        return data.reduce((sum, value, i) => (i % 4 === 3 ? sum + value / 255 : sum), 0) / canvas.width;
      }),
    rows,
  );

for (const [where, site] of [
  ['served', () => server],
  ['exported', () => exported(run)],
]) {
  test(`the slow rank is named and drawn, ${where}`, async (t) => {
    const page = await visit(t, site(), '#/ranks');
    assert.equal(await tile(page, 'Most to blame'), 'rank 1');
    assert.equal(await tile(page, 'Messages'), '640');
    assert.deepEqual(
      (await heatOfRows(page, 8)).map((heat) => heat < 0.25),
      [false, true, false, false, false, false, false, false],
    );
    assert.match(
      await point(page, 'Senders by receivers', 3.5 / 8, 2.5 / 8),
      /From rank 2 to rank 340 messages, 164 kB/,
    );
    assert.match(await point(page, 'Senders by receivers', 5.5 / 8, 2.5 / 8), /No messages/);
  });
}

test('a drag narrows the page, and a click leads to the timeline', async (t) => {
  const page = await visit(t, server, '#/ranks');
  await point(page, 'Ranks by time', 0.253, 0.5);
  await page.mouse.down();
  await point(page, 'Ranks by time', 0.747, 0.5);
  await page.mouse.up();
  await settled(page);
  assert.ok(Math.abs((await tile(page, 'Messages')) - 320) <= 16);
  const { from, to } = Object.fromEntries(new URLSearchParams(page.url().split('?')[1]));

  await point(page, 'Ranks by time', 0.5, 0.5);
  await page.mouse.down();
  await page.mouse.up();
  await page.waitForURL(/#\/timeline/);
  const [, clicked] = /#\/timeline\?from=(\d+)/.exec(page.url());
  assert.ok(Math.abs(clicked - (Number(from) + Number(to)) / 2) < (to - from) / 100);
});

test('many ranks share rows', async (t) => {
  const page = await visit(t, server, '#/ranks?report=1');
  assert.match(await point(page, 'Ranks by time', 0.5, 0.999), /ranks 252 to 255/);
  assert.match(await point(page, 'Senders by receivers', 0.005, 0.005), /ranks 0 to 3 to ranks 0 to 3240 messages/);
});
