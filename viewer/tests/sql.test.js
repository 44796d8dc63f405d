import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { click, goTo, hash, press, text, texts } from './support/page.js';
import { serve, visit, warpglass } from './support/viewer.js';

const REPORT = 'tests/fixtures/h100-full.wgr';
const server = await serve(REPORT);

test('a query in a link waits to be run, and its CSV is that of `query`', async (t) => {
  const sql = "SELECT name, count(*) AS n, '=1+1' AS formula FROM kernels GROUP BY name ORDER BY n DESC";
  const page = await visit(t, server, `#/sql?sql=${encodeURIComponent(sql)}`);
  const queries = () =>
    page.evaluate(() => performance.getEntriesByType('resource').filter(({ name }) => name.endsWith('/sql')).length);
  assert.equal(await page.getByLabel('SQL').inputValue(), sql);
  await goTo(page, `${hash(page).split('?')[0]}?sql=${encodeURIComponent(`${sql} LIMIT 9`)}`);
  assert.equal(await queries(), 0);

  await page.getByLabel('SQL').focus();
  await press(page, 'Control+Enter');
  assert.equal(await text(page.locator('tbody tr')), 'add_one(float*) 20 =1+1');
  assert.equal(await queries(), 1);
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('button', { name: 'Download CSV' }).click(),
  ]);
  assert.equal(readFileSync(await download.path(), 'utf8'), warpglass('query', REPORT, sql, '--format', 'csv'));
});

test('the examples run, a mistake is explained, and an endless query can be cancelled', async (t) => {
  const page = await visit(t, server, '#/sql');
  for (const example of await page.locator('button.badge').all()) {
    await click(example);
    assert.match(await text(page.getByRole('status')), /^[1-9][\d,]* rows?, in /);
  }
  const run = page.getByRole('button', { name: 'Run' });
  await page.getByLabel('SQL').fill('SELECT nmae FROM kernels');
  await click(run);
  assert.match(await text(page.getByRole('alert')), /nmae.*name/);

  await page
    .getByLabel('SQL')
    .fill('WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n');
  await run.click();
  await click(page.getByRole('button', { name: 'Cancel' }));
  assert.deepEqual(await texts(page.locator('[role=alert], .result')), []);
});
