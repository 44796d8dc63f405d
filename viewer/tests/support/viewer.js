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

const VIEWPORT = { width: 1440, height: 900 };

const servers = new Set();
const spareTabs = [];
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
  spareTabs.length = 0;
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
  // Effects, such as listening for keys, run just after the next frame.
  const nextFrame = () => page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  await nextFrame();
  await page.waitForFunction(() => document.querySelector('main') && !document.querySelector('[aria-busy=true]'));
  await nextFrame();
}

async function newPage(options) {
  browser ??= chromium.launch({ executablePath: findChromium(), args: ['--disable-gpu', '--disable-quic'] });
  const page = await (await browser).newPage({ viewport: VIEWPORT, ...options });
  page.setDefaultTimeout(20_000);
  return page;
}

async function load(page, url, hash) {
  const errors = [];
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  page.on('pageerror', (error) => errors.push(error.stack));
  page.on('request', (request) => request.url().startsWith(url) || errors.push(`fetched ${request.url()}`));
  await page.goto(url + hash);
  await settled(page);
  return errors;
}

/** A new tab, and the list that its errors go to. `options` are those of Playwright's newPage. */
export async function openTab({ url }, hash = '', options = {}) {
  const page = await newPage(options);
  return { page, errors: await load(page, url, hash) };
}

/** A tab that lasts for the test `t`. `media` is as for emulateMedia. Tabs are reused, as a new one is slow. */
export async function visit(t, { url }, hash = '', media = {}) {
  const page = spareTabs.pop() ?? (await newPage());
  // A tab that already shows this site would not load it again, and one on another may still be making requests.
  await page.goto('about:blank');
  await page.emulateMedia({ colorScheme: 'light', reducedMotion: 'reduce', ...media });
  const errors = await load(page, url, hash);
  t.after(async () => {
    await page.evaluate(() => localStorage.clear());
    await page.setViewportSize(VIEWPORT);
    await page.mouse.move(0, 0);
    for (const key of ['Shift', 'Control', 'Alt']) await page.keyboard.up(key);
    for (const event of ['console', 'pageerror', 'request']) page.removeAllListeners(event);
    spareTabs.push(page);
    assert.deepEqual(errors, []);
  });
  return page;
}
