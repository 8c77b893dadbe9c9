// Loaded into every Node process of a suite's command. It hands a test runner or a linter over to its hook.
// A package manager puts node_modules/.bin first on PATH, so a hook on PATH would never be reached.
'use strict'
const { spawnSync } = require('child_process')
const fs = require('fs')
const path = require('path')

/**
 * Returns the names under which this process may have a hook.
 * @returns {string[]}
 */
function ownNames() {
  if (process.execArgv.includes('--test')) return ['node-test']
  if (!process.argv[1] || !process.argv[1].includes('node_modules')) return []
  const script = fs.existsSync(process.argv[1]) ? fs.realpathSync(process.argv[1]) : process.argv[1]
  const folders = script.split('node_modules/').slice(-1)[0].split('/')
  return [path.parse(process.argv[1]).name, folders[folders[0].startsWith('@') ? 1 : 0]]
}

/** @param {string} hook */
function handOver(hook) {
  const isNodeTest = hook.endsWith('/node-test')
  const program = isNodeTest ? [process.execPath] : [process.execPath, ...process.execArgv, process.argv[1]]
  const args = isNodeTest ? [...process.execArgv, ...process.argv.slice(1)] : process.argv.slice(2)
  const ended = spawnSync('bash', [hook, String(program.length), ...program, ...args], {
    stdio: 'inherit',
    env: { ...process.env, EARNEDPASS_HANDED_OVER: hook },
  })
  process.exit(ended.status === null ? 1 : ended.status)
}

if (!process.env.EARNEDPASS_IN_RUNNER && require('worker_threads').isMainThread) {
  // Yarn puts process.execPath first on a script's PATH. Ours loads this file again if the script drops it.
  if (path.basename(process.argv[1] || '').startsWith('yarn')) {
    process.env.EARNEDPASS_NODE = process.execPath
    process.execPath = path.join(__dirname, 'node-for-yarn')
  }
  const hook = ownNames()
    .map((name) => path.join(__dirname, 'packages', name))
    .find((file) => fs.existsSync(file))
  // A hook that finds nothing to do starts the same program again.
  if (hook && hook !== process.env.EARNEDPASS_HANDED_OVER) handOver(hook)
}
