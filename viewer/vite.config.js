// Builds the viewer as one page, build/viewer/index.html, which the program embeds.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';

const read = (path) => readFileSync(new URL(path, import.meta.url), 'utf8');

function onePage() {
  return {
    name: 'one-page',
    enforce: 'post',
    generateBundle(_, bundle) {
      const notice = `/* Includes Preact.\n${read('node_modules/preact/LICENSE')}*/\n`;
      const script = notice + bundle['viewer.js'].code.replace(/<(?=\/script|!--)/gi, '\\x3c');
      const hash = createHash('sha256').update(script).digest('base64');
      const parts = { script, hash, style: bundle['viewer.css'].source };
      for (const name of Object.keys(bundle)) delete bundle[name];
      const source = read('page.html').replace(/@(script|hash|style)@/g, (_, name) => parts[name]);
      this.emitFile({ type: 'asset', fileName: 'index.html', source });
    },
  };
}

export default {
  plugins: [onePage()],
  logLevel: 'warn',
  build: {
    outDir: '../build/viewer',
    emptyOutDir: false,
    target: 'es2022',
    lib: {
      entry: 'src/main.tsx',
      formats: ['iife'],
      name: 'viewer',
      fileName: () => 'viewer.js',
      cssFileName: 'viewer',
    },
  },
};
