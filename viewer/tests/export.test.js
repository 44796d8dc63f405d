import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { card, click, explanation, goTo, openEveryPage, press, text, tile } from './support/page.js';
import { exported, root, scratch, serve, visit } from './support/viewer.js';

test('an export shows its pages from file://, without what needs the server', async (t) => {
  const page = await visit(t, exported('tests/fixtures/h100-matmul-sol.wgr', 'tests/fixtures/h100-matmul-source.wgr'));
  const titles = await openEveryPage(page);
  for (const title of ['Overview', 'Kernel', 'Source', 'Flame graph', 'Compare'])
    assert.ok(titles.includes(title), title);
  assert.ok(!titles.includes('SQL'));

  await goTo(page, '#/source?report=1');
  assert.match(await text(card(page, 'Selection')), /^workloads\.cu:32 67\.0% of the kernel, 80,575 samples/);
  await goTo(page, '#/compare');
  assert.match(await text(card(page, 'Kernels')), /matmul_tiled 3 → 30 times/);
  await click(card(page, 'Kernels').getByRole('link').first());
  assert.equal(await text(page.locator('.tile[data-label=Launches]')), 'Launches 30 ×10');
  await goTo(page, '#/kernel');
  await press(page, 'b', 'j');
  assert.match(await text(page.locator('.notes', { hasText: 'Changes are from' })), /from matmul_tiled /);
  assert.equal(await tile(page, 'Launches'), '2');
});

const MARKUP = '<script>window.ran=1</script><img src=x onerror="window.ran=1"><!-- & "\'';

for (const [how, open] of Object.entries({ server: serve, export: exported })) {
  test(`names that look like markup are text in the ${how}`, async (t) => {
    const escaped = JSON.stringify(MARKUP).slice(1, -1);
    const trace = readFileSync(join(root, 'tests/foreign/kineto.json'), 'utf8').replace(
      /ncclDevKernel_AllReduce|Test GPU|(?<=")step(?=")/g,
      escaped,
    );
    const files = ['<b>old.json', '<b>new.json'].map((name) => join(scratch, name));
    writeFileSync(files[0], trace.replace('"dur": 8,', '"dur": 800,'));
    writeFileSync(files[1], trace);
    const page = await visit(t, await open(...files));
    await openEveryPage(page, async (title) => {
      if (title === 'SQL') await click(page.getByRole('button', { name: 'Run' }));
      if (['Overview', 'Kernel', 'Compare', 'SQL'].includes(title))
        assert.ok((await page.locator('main').textContent()).includes(MARKUP), title);
      if (title === 'Kernel') assert.equal(await explanation(page.locator('h1')), MARKUP);
      assert.deepEqual(
        await page.evaluate(() => [window.ran, document.querySelectorAll('img, main script, option b').length]),
        [undefined, 0],
      );
    });
  });
}
