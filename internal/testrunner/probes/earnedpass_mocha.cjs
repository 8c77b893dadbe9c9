// Loaded by mocha's --require, also in each worker of a parallel run. It selects tests and writes their results.
'use strict'
const { appendFileSync, readFileSync } = require('fs')
const { inspect } = require('util')

/** @typedef {Record<string, unknown>} Event */

const run = process.env.EARNEDPASS_RUN
const isWorker = process.env.MOCHA_WORKER_ID !== undefined
const [mode, ...names] = readFileSync(`${__dirname}/mocha.selection`, 'utf8').split('\0')
const selection = new Set(names)

/** @type {WeakMap<object, number>} */
const lines = new WeakMap()

/** @param {Event[]} events */
function write(events) {
  appendFileSync(`${run}/report`, events.map((event) => JSON.stringify(event) + '\n').join(''))
}

/**
 * @param {any} error
 * @returns {Event}
 */
function describeError(error) {
  const message = error?.message ? `${error.name}: ${error.message}` : inspect(error)
  const comparedValues = error?.showDiff || error?.matcherResult || /^expected /i.test(error?.message)
  let stack = String(error?.stack ?? '')
  // chai shortens the values in its message, and leaves it to the reporter to show them.
  if (error?.showDiff && error.expected !== undefined) {
    const style = { depth: 6, breakLength: Infinity, compact: true }
    const values = `\nexpected: ${inspect(error.expected, style)}\nactual: ${inspect(error.actual, style)}`
    stack = stack.replace(error.message, () => error.message + values)
  }
  // The first line of an assertion's message often only announces the values.
  return {
    message: message.replace(/\s+/g, ' '),
    detail: stack.includes(error?.message) ? stack : `${message}\n${stack}`,
    assertion: Boolean(comparedValues) || /Assert/.test(error?.name),
  }
}

/**
 * @param {Mocha.Test} test
 * @returns {string}
 */
function nameOf(test) {
  return test.titlePath().join(' > ')
}

/**
 * Takes out the tests that are not selected, and keeps a failure from stopping the rest.
 * @param {Mocha.Suite} suite
 */
function prepare(suite) {
  suite.bail(false)
  if (selection.size) suite.tests = suite.tests.filter((test) => selection.has(nameOf(test)) !== (mode === 'except'))
  suite.suites.forEach(prepare)
}

/**
 * Writes a runner's results when it ends, or when the process ends before it.
 * @param {Mocha.Runner & { isParallelMode?: () => boolean }} runner
 * @param {boolean} isDryRun
 */
function listen(runner, isDryRun) {
  /** @type {Map<Mocha.Runnable, Event>} */
  const results = new Map()
  /** @type {(test: Mocha.Test & { retriedTest?: () => Mocha.Test }, outcome: Event) => void} */
  const record = (test, outcome) => {
    const first = test.retriedTest?.() ?? test
    const earlier = results.get(first)
    if (earlier?.status === 'failed') return
    const place = { group: test.file, name: nameOf(test), line: lines.get(first) }
    results.set(first, { event: 'test', ...place, ...earlier, ...outcome })
  }
  /** @type {Array<[Mocha.Runnable, Event]>} */
  const outsideTests = []
  const flush = () => {
    for (const [hook, failure] of outsideTests) {
      const before = results.size
      const message = `${hook.title}: ${failure.message}`
      if (hook.title.startsWith('"before')) {
        hook.parent?.eachTest((test) => {
          if (test.state || test.isPending() || results.has(test)) return
          record(test, { ...failure, status: 'failed', message, assertion: false })
        })
      }
      if (results.size === before) results.set(hook, { ...failure, event: 'fault', group: hook.file, message })
    }
    write([...results.values()].filter((event) => event.status || event.event === 'fault'))
  }
  const workersReport = Boolean(runner.isParallelMode?.())
  if (!workersReport) {
    runner.on('pass', (test) => record(test, { status: 'passed' }))
    runner.on('pending', (test) => record(test, { status: 'skipped' }))
    runner.on('retry', (test, error) => record(test, { ...describeError(error), retried: true }))
  }
  runner.on('fail', (test, error) => {
    if (workersReport && test.type) return
    if (test.type === 'test') record(test, { ...describeError(error), status: 'failed' })
    else outsideTests.push([test, describeError(error)])
  })
  process.on('exit', flush)
  runner.once('end', () => {
    process.off('exit', flush)
    flush()
    if (!isWorker) write([{ event: 'end', incomplete: isDryRun ? 'mocha was told to make a dry run' : '' }])
  })
}

/** @param {any} mocha its class, whose private parts the published types leave out */
function hook(mocha) {
  // A test may run a Mocha of its own, which is left alone.
  let active = false

  const { addTest } = mocha.Suite.prototype
  mocha.Suite.prototype.addTest = function (/** @type {Mocha.Test} */ test) {
    const stack = String(new Error().stack)
    lines.set(test, parseInt(stack.split(`${test.file}:`)[1], 10) || 0)
    return addTest.call(this, test)
  }

  // A file that does not load must not keep the other files' tests from running.
  const { loadFilesAsync } = mocha.prototype
  mocha.prototype.loadFilesAsync = async function (/** @type {any[]} */ ...args) {
    if (active) return loadFilesAsync.apply(this, args)
    const { files } = this
    this.lazyLoadFiles?.(true)
    for (const file of files) {
      this.files = [file]
      await loadFilesAsync.apply(this, args).catch((/** @type {unknown} */ error) => {
        write([{ ...describeError(error), event: 'fault', group: file }])
        this.ui(this.options.ui) // closes a describe that the error left open
      })
    }
    this.files = files
  }

  const { run: runTests } = mocha.prototype
  mocha.prototype.run = function (/** @type {any[]} */ ...args) {
    if (active) return runTests.apply(this, args)
    active = true
    const { _reporter: Reporter, options, suite } = this
    this._reporter = function (/** @type {Mocha.Runner} */ runner, /** @type {any[]} */ ...rest) {
      runner.once('start', () => prepare(suite))
      runner.once('end', () => (active = !isWorker))
      listen(runner, Boolean(options.dryRun))
      return new Reporter(runner, ...rest)
    }
    return runTests.apply(this, args)
  }
}

const loaded = Object.keys(require.cache).find((file) => /\/lib\/mocha\.c?js$/.test(file))
hook(require(loaded ?? 'mocha'))
