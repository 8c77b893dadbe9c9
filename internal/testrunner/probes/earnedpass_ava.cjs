// Starts ava, whose program is the first argument. It selects tests and writes their results.
// ava's TAP names no files, words titles by how many files ran, and shows an expected failure as a pass.
'use strict'
const { appendFileSync, readFileSync, realpathSync } = require('fs')
const path = require('path')
const { pathToFileURL } = require('url')
const { stripVTControlCharacters } = require('util')

/** @typedef {Record<string, any>} Event */

const report = `${process.env.EARNEDPASS_RUN}/report`
const selection = readFileSync(`${__dirname}/ava.selection`, 'utf8').split('\0').slice(1)

/** @param {Event} event */
function write(event) {
  appendFileSync(report, JSON.stringify(event) + '\n')
}

/**
 * @param {Event} error as ava's workers send it
 * @returns {Event}
 */
function describeError(error) {
  /** @type {Event[]} */
  const details = error.formattedDetails ?? error.values ?? []
  const values = details.map((value) => `${value.label}\n${value.formatted}`)
  const words = [error.message, error.formattedError ?? error.formatted, ...values].filter(Boolean).join('\n')
  const text = stripVTControlCharacters(words)
  return {
    message: text.replace(/\s+/g, ' '),
    detail: `${text}\n${error.stack ?? ''}`,
    assertion: Boolean(error.assertion) || /AssertionError/.test(text),
  }
}

/**
 * The changes of state that fail a file, with the words for those that carry no error.
 * @type {Record<string, string>}
 */
const problems = {
  'hook-failed': '',
  'internal-error': '',
  'missing-ava-import': 'it does not import ava',
  'process-exit': 'process.exit() was called',
  'shared-worker-error': '',
  timeout: 'ava timed out',
  'uncaught-exception': '',
  'unhandled-rejection': '',
  'worker-failed': 'its worker failed',
}

/** @param {{ on: Function }} status */
function listen(status) {
  /** @type {Map<string, Event>} */
  const tests = new Map()
  /** @type {Map<string | undefined, Event>} the first problem of each file */
  const faults = new Map()
  status.on('stateChange', (/** @type {Event} */ change) => {
    const key = `${change.testFile}\0${change.title}`
    const record = (/** @type {Event} */ outcome) =>
      tests.set(key, { event: 'test', group: change.testFile, name: change.title, ...outcome })
    if (change.type === 'selected-test') {
      record(change.skip || change.todo ? { status: 'skipped' } : {})
    } else if (change.type === 'test-passed') {
      record(change.knownFailing ? { status: 'skipped', message: 'an expected failure' } : { status: 'passed' })
    } else if (change.type === 'test-failed') {
      record({ status: 'failed', ...describeError(change.err) })
    } else if (change.type in problems && !faults.has(change.testFile)) {
      faults.set(change.testFile, describeError(change.err ?? { message: problems[change.type], stack: change.stack }))
    }
  })
  process.on('exit', () => {
    const unexplained = new Map(faults)
    let incomplete = ''
    for (const test of tests.values()) {
      const cause = faults.get(test.group) ?? faults.get(undefined)
      if (test.status) {
        write(test)
      } else if (cause) {
        write({ ...test, ...cause, status: 'failed', assertion: false })
        unexplained.delete(test.group)
      } else {
        incomplete = `${test.name} got no result`
      }
    }
    unexplained.forEach((cause, group) => write({ ...cause, event: 'fault', group }))
    write({ event: 'end', incomplete })
  })
}

/** @param {Function} Api ava's class that starts a run */
function hook(Api) {
  const { run } = Api.prototype
  Api.prototype.run = function (/** @type {any[]} */ ...args) {
    this.options.failFast = false
    // A pattern that starts with ! would leave its title out.
    if (!this.options.match?.length) this.options.match = selection.map((title) => title.replace(/^!/, '*'))
    this.on('run', (/** @type {Event} */ plan) => listen(plan.status))
    return run.apply(this, args)
  }
}

async function main() {
  process.argv.splice(1, 1)
  const program = realpathSync(process.argv[1])
  const home = path.dirname(program).replace(/\/entrypoints$/, '')
  const api = `${home}/lib/api.js`
  if (require(`${home}/package.json`).type === 'module') {
    hook((await import(pathToFileURL(api).href)).default)
  } else {
    // In ava 3, that file loads only after the command line is read.
    const load = require.extensions['.js']
    require.extensions['.js'] = (loading, file) => {
      load(loading, file)
      if (file === api) hook(loading.exports)
    }
  }
  await import(pathToFileURL(program).href)
}

main()
