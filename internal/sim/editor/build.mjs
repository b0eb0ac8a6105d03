// Bundles the simulated page for tests, with real ProseMirror as its editor.
// One file, since a request for each module would be most of a test's work.
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const here = fileURLToPath(new URL('.', import.meta.url));

await build({
  absWorkingDir: here,
  entryPoints: ['../page/main.js'],
  outfile: 'dist/page.js',
  bundle: true,
  format: 'esm',
  minify: true,
  logLevel: 'warning',
  plugins: [{
    name: 'prosemirror',
    setup: (bundler) => bundler.onResolve({ filter: /^\.\/editor\.js$/ }, () => ({ path: `${here}editor.js` })),
  }],
});
