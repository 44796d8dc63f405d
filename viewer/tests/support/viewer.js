// Drives the real program in a real Chromium. Any error on the page's console fails the test.
//
//   const server = await serve('examples/reports/h100-train.wgr');      // or: exported(..), for file://
//   test('..', async (t) => { const page = await visit(t, server, '#/kernel'); .. });
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';

export const root = resolve(import.meta.dirname, '../../..');
export const program = join(process.env.WARPGLASS_BUILD_DIR ?? join(root, 'build'), 'bin/warpglass');

/** A folder that goes when the tests end. */
export const scratch = mkdtempSync(join(tmpdir(), 'warpglass-viewer-'));

const servers = new Set();
let browser;
let exports = 0;

process.on('exit', () => {
  for (const server of servers) server.kill();
  rmSync(scratch, { recursive: true, force: true });
});

/** Ends the browser and the servers. */
export async function finish() {
  await (await browser)?.close();
  browser = undefined;
  for (const server of servers) server.kill();
}

/** The standard output of a command. Paths count from the project's root. */
export const warpglass = (...words) =>
  execFileSync(program, words, { cwd: root, encoding: 'utf8', maxBuffer: 1 << 28, stdio: ['ignore', 'pipe', 'pipe'] });

/** Starts `warpglass view` with these arguments, and gives its address and process. */
export async function serve(...words) {
  const child = spawn(program, ['view', '--no-open', '--port', '0', ...words], { cwd: root });
  servers.add(child);
  let errors = '';
  child.stderr.on('data', (text) => (errors += text));
  for await (const url of createInterface(child.stdout)) return { url, child };
  throw new Error(`warpglass view ended: ${errors}`);
}

/** The same reports as an HTML export. */
export function exported(...words) {
  const path = join(scratch, `export-${exports++}.html`);
  warpglass('export', ...words, '--to', 'html', '-o', path);
  return { url: pathToFileURL(path).href, path };
}

function findChromium() {
  const names = ['chromium', 'chromium-browser', 'google-chrome'];
  const paths = process.env.PATH.split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
  return process.env.WARPGLASS_CHROMIUM ?? paths.find(existsSync) ?? assert.fail('no Chromium: set WARPGLASS_CHROMIUM');
}

/** Waits until the page has drawn everything that it asked for. What is still waiting says aria-busy="true". */
export async function settled(page) {
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  await page.waitForFunction(() => document.querySelector('main') && !document.querySelector('[aria-busy=true]'));
}

/** A new tab, and the list that its errors go to. `options` are those of Playwright's newPage. */
export async function openTab({ url }, hash = '', options = {}) {
  browser ??= chromium.launch({ executablePath: findChromium(), args: ['--disable-gpu', '--disable-quic'] });
  const page = await (await browser).newPage({ viewport: { width: 1440, height: 900 }, ...options });
  page.setDefaultTimeout(20_000);
  const errors = [];
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  page.on('pageerror', (error) => errors.push(error.stack));
  page.on('request', (request) => request.url().startsWith(url) || errors.push(`fetched ${request.url()}`));
  await page.goto(url + hash);
  await settled(page);
  return { page, errors };
}

/** A tab that lasts for the test `t`. */
export async function visit(t, site, hash, options) {
  const { page, errors } = await openTab(site, hash, options);
  t.after(async () => {
    await page.close();
    assert.deepEqual(errors, []);
  });
  return page;
}
