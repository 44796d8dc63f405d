import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { click, goTo, hash, press, text, tile } from './support/page.js';
import { root, scratch, serve, settled, visit } from './support/viewer.js';

const server = await serve('examples/pairs/h100/two_streams.wgr');

test('keys, the back button and both themes work, and a page without data gives its command', async (t) => {
  const page = await visit(t, server, '', { colorScheme: 'dark' });
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.equal(await background(), 'rgb(13, 16, 21)');
  await press(page, 't');
  await page.reload();
  await settled(page);
  assert.equal(await background(), 'rgb(245, 246, 248)');

  await click(page.getByRole('link', { name: 'Source' }));
  assert.equal(await text(page.locator('.empty pre')), 'warpglass record --source -- PROGRAM');
  await press(page, '1');
  assert.equal(hash(page), '#/overview');
  await page.goBack();
  await settled(page);
  assert.equal(await text(page.locator('[aria-current=page]')), 'Source');
  await press(page, '?');
  assert.match(await text(page.getByRole('dialog')), /h The hottest line/);
  await press(page, 'Escape');

  for (const [address, said] of [
    ['#/compare', /warpglass view before\.wgr after\.wgr/],
    ['#/kernel', /warpglass record --counters=full/],
    ['#/kernel?name=absent', /No such kernel/],
    ['#/kernel?baseline=9&sort=x', /only 1 are open/],
    ['#/flame?zoom=-4&of=constructor', /100\.0% of all/],
    ['#/absent', /no such page/],
    ['#/kernel?report=5', /no such report/],
  ]) {
    await goTo(page, address);
    assert.match(await text(page.locator('main')), said);
  }
});

test('text has the contrast that it needs to be read, in both themes', async (t) => {
  const page = await visit(t, server, '#/source');
  const luminance = (hex) =>
    [0.2126, 0.7152, 0.0722].reduce(
      (sum, weight, i) => sum + weight * ((parseInt(hex.substr(1 + 2 * i, 2), 16) / 255 + 0.055) / 1.055) ** 2.4,
      0,
    );
  const pairs = [
    ...['text', 'muted', 'faint', 'accent', 'better', 'worse', 'warning'].flatMap((ink) => [
      [ink, 'surface'],
      [ink, 'page'],
    ]),
    ...Array.from({ length: 8 }, (_, i) => ['text', `fill-${i}`]),
  ];
  for (const theme of ['light', 'dark']) {
    const colours = await page.evaluate(
      (all) => all.map((pair) => pair.map((name) => getComputedStyle(document.body).getPropertyValue(`--${name}`))),
      pairs,
    );
    colours.forEach((pair, i) => {
      const [a, b] = pair.map((hex) => luminance(hex.replace(/^#(.)(.)(.)$/, '#$1$1$2$2$3$3')) + 0.05);
      assert.ok(Math.max(a / b, b / a) >= 4.5, `${pairs[i].join(' on ')} in ${theme}`);
    });
    await press(page, 't');
  }
});

test('a report that was cut short says so on every page', async (t) => {
  const cut = join(scratch, 'cut.wgr');
  writeFileSync(cut, readFileSync(join(root, 'tests/golden/v1.wgr')).subarray(0, -10));
  const page = await visit(t, await serve(cut), '#/kernel');
  await click(page.getByRole('link', { name: 'Data is missing' }));
  assert.match(await text(page.locator('.notice')), /^Data is missing: /);
});

test("it works under a proxy's name and prefix", async (t) => {
  const PREFIX = '/user/me/proxy/7420';
  const behind = new URL(
    (await serve('--allow-host', 'hub.localhost', 'examples/pairs/h100/uncoalesced-slow.wgr')).url,
  );
  const proxy = createServer(({ url, method, headers }, response) => {
    const onward = request(new URL(url.slice(PREFIX.length), behind), { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    response.req.pipe(onward);
  });
  await new Promise((done) => proxy.listen(0, '127.0.0.1', done));
  proxy.unref();
  const page = await visit(t, { url: `http://hub.localhost:${proxy.address().port}${PREFIX}${behind.pathname}` });
  t.after(() => proxy.close().closeAllConnections()); // after the tab's check for failed requests
  assert.equal(await tile(page, 'Kernel time'), '98.3 ms');
});
