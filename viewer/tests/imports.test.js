// Other profilers' files. With WARPGLASS_ALL_SAMPLES=1, also every page of every file that the project and
// $WARPGLASS_SAMPLE_TRACES hold, which takes minutes.
import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { card, goTo, openEveryPage, text, tile } from './support/page.js';
import { root, serve, visit, warpglass } from './support/viewer.js';

const SAMPLES = process.env.WARPGLASS_SAMPLE_TRACES ?? join(root, '../shared/traces');

test("PyTorch's trace", async (t) => {
  const page = await visit(t, await serve('tests/foreign/kineto.json'));
  assert.match(await text(card(page, 'What took the time')), /gemm<float> 1 4\.57 µs 36\.3%/);
  await openEveryPage(page);
});

test('counters without a timeline have no wall time, and no zeros for what they lack', async (t) => {
  const page = await visit(t, await serve('tests/foreign/ncu-details.csv'));
  assert.equal(await page.locator('.tile[data-label="Wall time"]').count(), 0);
  await openEveryPage(page);
  await goTo(page, '#/kernel');
  assert.equal(await tile(page, 'DRAM throughput'), '345 GB/s');
  assert.equal(await text(card(page, 'Speed of light').locator('.bars')), 'Memory 1.5%');
  assert.equal(await page.locator('[data-figure=compute_busy]').count(), 0);
});

test('a real trace', { skip: !existsSync(SAMPLES) && `there is no ${SAMPLES}` }, async (t) => {
  const page = await visit(t, await serve(join(SAMPLES, 'kineto/a100-nccl-ddp-rank0-of-2.json.gz')));
  assert.equal(await text(page.locator('.tile[data-label="Kernel time"]')), 'Kernel time 163 ms 2,700 launches');
  await openEveryPage(page);
});

function opens(path) {
  try {
    return warpglass('query', path, 'SELECT 1') !== '';
  } catch {
    return false;
  }
}

const folders = process.env.WARPGLASS_ALL_SAMPLES ? [SAMPLES, join(root, 'examples'), join(root, 'tests')] : [];
for (const folder of folders.filter(existsSync)) {
  const files = readdirSync(folder, { recursive: true }).filter((name) => /\.(wgr|json|gz|xz|csv|log)$/.test(name));
  for (const name of files.filter((one) => opens(join(folder, one)))) {
    test(name, async (t) => {
      const server = await serve(join(folder, name));
      await openEveryPage(await visit(t, server));
      server.child.kill();
    });
  }
}
