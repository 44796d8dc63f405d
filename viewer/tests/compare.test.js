import assert from 'node:assert/strict';
import { test } from 'node:test';
import { card, click, text, texts, tile } from './support/page.js';
import { serve, visit } from './support/viewer.js';

test('two reports show what changed beyond noise, and lead to the kernel beside its baseline', async (t) => {
  const pair = await serve('examples/pairs/h100/uncoalesced-slow.wgr', 'examples/pairs/h100/uncoalesced-fixed.wgr');
  const page = await visit(t, pair, '#/compare');
  assert.equal(await tile(page, 'GPU busy'), '−77.8% faster');
  assert.equal(await tile(page, 'Wall time'), '−9.8% within noise');
  assert.deepEqual(await texts(card(page, 'Kernels').locator('tbody tr')), [
    'brighten 98.3 ms 21.6 ms −76.7 ms −78.0% ~±2.48 ms faster',
  ]);
  assert.match(
    await text(card(page, 'Counters')),
    /Memory throughput brighten ~477 GB\/s ~2\.27 TB\/s \S+ TB\/s ×4\.75/,
  );

  await click(page.getByRole('button', { name: 'Swap the sides' }));
  assert.equal(await tile(page, 'GPU busy'), '×4.51 slower');
  await click(card(page, 'Kernels').getByRole('link'));
  assert.equal(await text(page.locator('.tile')), 'Mean duration 651 µs ×4.55');
});

test('two folders of runs have measured noise', async (t) => {
  const page = await visit(
    t,
    await serve('tests/recordings/compared/plain', 'tests/recordings/compared/slower'),
    '#/compare',
  );
  assert.deepEqual(await texts(page.locator('.sides option:checked')), ['plain/ (8 runs)', 'slower/ (4 runs)']);
  assert.match(
    await text(card(page, 'Kernels').locator('tbody')),
    /^iterate 25\.1 ms 26\.3 ms \+1\.25 ms \+5\.0% ±\S+ µs slower$/,
  );
});
