import assert from 'node:assert/strict';
import { test } from 'node:test';
import { click, hash, press, text } from './support/page.js';
import { serve, settled, visit } from './support/viewer.js';

test('GPU time by call stack zooms and searches', async (t) => {
  const page = await visit(t, await serve('tests/fixtures/h100-train-stacks.wgr'), '#/flame');
  const status = () => text(page.locator('footer'));
  assert.match(await status(), /^all 23\.2 ms, 100\.0% of all · 5,199 GPU operations/);

  await page.locator('canvas').click({ position: { x: 100, y: 55 } });
  await settled(page);
  assert.match(await status(), /^step \(train\.py:24\) 13\.0 ms, 56\.\d% of all/);
  assert.match(hash(page), /zoom=2/);
  assert.match(
    await text(page.locator('tbody tr')),
    /^TransformerEncoderLayer\.forward \(transformer\.py:954\) 1,780 7\.01 ms /,
  );
  await press(page, 'ArrowUp');
  assert.match(await status(), /^<module> \(train\.py:45\)/);
  await press(page, 'Escape', '/');
  await page.keyboard.type('train.py:45');
  assert.match(await text(page.locator('.matched')), /^15\.0 ms match, 64\.\d%$/);

  await click(page.getByRole('button', { name: 'CPU samples' }));
  assert.equal(await text(page.locator('.empty pre')), 'warpglass record --cpu -- PROGRAM');
});

test('CPU samples are marked as estimates', async (t) => {
  const page = await visit(t, await serve('tests/fixtures/h100-sites.wgr'), '#/flame?of=cpu_stacks&search=ioctl');
  assert.match(await text(page.locator('footer')), /^all ~352 ms/);
  assert.match(await text(page.locator('.matched')), /^~108 ms match, 30\.7%$/);
});
