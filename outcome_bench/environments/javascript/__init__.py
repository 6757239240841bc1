"""JavaScript and TypeScript projects that test with mocha, jest, vitest or node itself."""
