// Loaded into every Node process and thread of a command. It has V8 count the blocks that run, and logs
// each script of the project with its counts. javascript.go reads the log.
'use strict'
// Taken before a test can mock them.
const { existsSync, readdirSync, readFileSync } = require('fs')
const { resolve } = require('path')
const threads = require('worker_threads')
const { before, folder, log, quietly, write } = require('./earnedpass_log.cjs')
const { describe, pathOf, projectFile } = require('./earnedpass_sources.cjs')
const { parse } = JSON

/** @typedef {import('inspector').Profiler.ScriptCoverage} Counts */
/** @typedef {import('./earnedpass_sources.cjs').Description} Description */

/** Programs that run no code of the project, and that counting would only slow down. */
const tools = /\/\.?bin\/(npm|npx|pnpm|yarn|corepack|tsc)(-cli\.js|\.c?js)?$/
const runnerWorker = /\/node_modules\/(jest-worker|tinypool|vitest|ava|mocha)\//
const jestOrVitest = /\/node_modules\/(\.bin\/)?(jest(-cli|-worker)?|vitest|tinypool)(\/|$)/
/** Where vitest and jest keep the name of the test file, in a test's context. */
const currentTest = `globalThis.__vitest_worker__?.filepath ??
  globalThis[Symbol.for('$$jest-matchers-object')]?.state?.testPath`

/** @type {Map<string, Description>} by a name that tells a script's versions apart */
const described = new Map()
/** @type {Map<string, string>} that name, by V8's id */
const names = new Map()
/** @type {Map<string | number, Set<string>>} the test files that ran since the last flush, by what they share */
const testFiles = new Map()
/** @type {Map<string, string | number>} the key in testFiles, by V8's id or by name */
const sharers = new Map()
let isDebugging = false
const projectsFolder = process.env.NODE_V8_COVERAGE && resolve(process.env.NODE_V8_COVERAGE)
/** @type {string[]} */
let own = []

/** @type {(method: string, parameters?: object) => any} */
let ask

function startCounting() {
  ask('Profiler.startPreciseCoverage', { callCount: true, detailed: true })
}

/**
 * @param {string} name
 * @param {() => Description} getDescription
 */
function noteScript(name, getDescription) {
  if (described.has(name)) return log({ resumed: true })
  described.set(name, getDescription())
  log({ loaded: { ...described.get(name), id: name } })
}

/**
 * @param {string} script its id or name
 * @param {string | number} sharer
 * @param {string} test
 */
function noteTest(script, sharer, test) {
  sharers.set(script, sharer)
  testFiles.set(sharer, (testFiles.get(sharer) ?? new Set()).add(test))
}

/** Has the debugger report every script, also those that are loaded already. */
function startDebugging() {
  if (isDebugging) return
  isDebugging = true
  ask('Debugger.enable', { maxScriptsCacheSize: 0 })
  ask('Debugger.setSkipAllPauses', { skip: true })
}

/** @param {import('inspector').Debugger.ScriptParsedEventDataType & { embedderName?: string }} script */
function onScript({ scriptId, url, embedderName, hash, sourceMapURL, executionContextId: contextId }) {
  const file = projectFile(embedderName || url) // a sourceURL comment replaces the url
  if (!file || names.has(scriptId)) return
  const name = `${file} ${hash}`
  noteScript(name, () => describe(file, sourceMapURL, () => ask('Debugger.getScriptSource', { scriptId }).scriptSource))
  names.set(scriptId, name)
  const test = ask('Runtime.evaluate', { expression: currentTest, contextId, silent: true }).result.value
  sharers.set(scriptId, contextId)
  if (typeof test === 'string') noteTest(scriptId, contextId, test)
}

/**
 * @param {string} file
 * @param {string} text
 * @returns {string} the script's name
 */
function noteText(file, text) {
  const name = `${file} ${text.length}`
  const mapURL = () => [...text.matchAll(/^\/\/# sourceMappingURL=(\S+)/gm)].pop()?.[1]
  noteScript(name, () => describe(file, mapURL(), () => text))
  return name
}

/**
 * The debugger hashes every script, and jest and vitest load hundreds for each test file.
 * It is cheaper to see the project's on their way into the vm module.
 */
function watchVM() {
  const vm = require('vm')
  /** @type {any} */
  let context
  const jestsTest = () => context?.[Symbol.for('$$jest-matchers-object')]?.state?.testPath
  const { createContext } = vm
  vm.createContext = (...args) => {
    if (jestsTest()) quietly(releaseContexts)
    context = createContext(...args)
    return context
  }
  /** @param {any[]} args */
  const step = (args) => {
    const file = projectFile(args[args.length - 1]?.filename ?? '')
    if (!file || isDebugging) return
    const name = noteText(file, args[0])
    // jest loads a module anew for each test file. vitest may keep it.
    const vitest = /** @type {any} */ (globalThis).__vitest_worker__
    noteTest(name, vitest ? 'vitest' : name, vitest?.filepath ?? jestsTest() ?? '')
  }
  for (const name of ['Script', 'compileFunction', 'runInThisContext']) before(vm, name, step)
}

/** Counting keeps the context of each test file in memory. Starting it anew lets them go. */
function releaseContexts() {
  const heap = require('v8').getHeapStatistics()
  if (heap.used_heap_size < heap.heap_size_limit / 2) return
  flush()
  ask('Profiler.stopPreciseCoverage')
  // This query collects the garbage at once. Else the new start would take hold of it again.
  ask('Runtime.queryObjects', { prototypeObjectId: ask('Runtime.evaluate', { expression: '({})' }).result.objectId })
  startCounting()
}

/**
 * Finds a script that the debugger has not reported, by its file and length.
 * @param {Counts} counts
 */
function identify({ scriptId, url, functions }) {
  const file = names.has(scriptId) ? undefined : projectFile(url)
  if (!file) return
  const length = functions[0].ranges[0].endOffset
  const name = `${file} ${length}`
  const text = !described.has(name) && existsSync(file) ? readFileSync(file, 'utf8') : ''
  if (text.length === length) noteText(file, text)
  if (described.has(name)) names.set(scriptId, name)
  else startDebugging()
}

/** @returns {string[]} the test file that has this process or thread to itself, under node --test or ava */
function ownTestFile() {
  // A test's own children inherit the variable, so the parent has to be the runner.
  const isNodeTest = process.env.NODE_TEST_CONTEXT && existsSync(`${folder}/node-runner-${process.ppid}`)
  if (threads.isMainThread) return isNodeTest ? [process.argv[1]] : []
  const { file, projectDir } = threads.workerData?.options ?? {}
  return projectDir && typeof file === 'string' ? [pathOf(file)] : []
}

/** @param {Counts[]} all */
function logCounts(all) {
  for (const counts of all) {
    if (!isDebugging) identify(counts)
    const id = names.get(counts.scriptId)
    if (!id || !described.get(id)?.copy) continue
    const tests = testFiles.get(sharers.get(counts.scriptId) ?? sharers.get(id) ?? '') ?? own
    log({ counts: { id, functions: counts.functions, tests: [...tests] } })
  }
}

/** Taking counts resets them. So where Node writes them for the project, as under c8, it has to take them. */
function takeCounts() {
  if (isDebugging && ![...described.values()].some((script) => script.copy)) return
  if (!projectsFolder) return logCounts(ask('Profiler.takePreciseCoverage').result)
  require('v8').takeCoverage()
  const ours = new RegExp(`^coverage-${process.pid}-\\d+-${threads.threadId}\\.json$`)
  const written = readdirSync(projectsFolder).filter((name) => ours.test(name))
  if (!written.length) throw new Error('Node wrote no counts')
  for (const name of written) logCounts(parse(readFileSync(`${projectsFolder}/${name}`, 'utf8')).result)
}

/** Logs all that has run so far. The process may be killed after this. */
function flush() {
  takeCounts()
  testFiles.clear()
  if (described.size) log({ flushed: true })
}

/** Flushes after every listener of the exit, since those are the project's code too. */
function flushOnExit() {
  let done = false
  const finish = () => {
    if (done || !(/** @type {any} */ (process)._exiting)) return // a test may only pretend to exit
    done = true
    quietly(flush)
  }
  before(process, 'reallyExit', finish)
  const { emit } = process
  process.emit = /** @type {any} */ (
    function (/** @type {any[]} */ ...args) {
      try {
        return Reflect.apply(emit, this, args)
      } finally {
        if (args[0] === 'exit') finish()
      }
    }
  )
}

/** A runner kills a worker that has reported on its last file, so the counts go before each such report. */
function flushBeforeReports() {
  /** @param {any[]} args */
  const step = ([message]) => {
    if (!runnerWorker.test(process.argv[1] ?? '')) return // a thread learns its script after this file is loaded
    const isJest = Array.isArray(message) && message[0] <= 1
    const isVitest = message?.type === 'testfileFinished' || (message?.taskId !== undefined && 'result' in message)
    const isMocha = message?.id !== undefined && 'result' in message && 'error' in message
    if (isJest || isVitest || isMocha || message?.ava?.type === 'worker-finished') flush()
  }
  if (threads.isMainThread) before(process, 'send', step)
  else before(threads.MessagePort.prototype, 'postMessage', step)
}

/**
 * V8 has one set of counters, so a runner's own coverage resets ours and turns them off.
 * @param {any} Session
 */
function shareCounters(Session) {
  before(Session.prototype, 'post', (args) => {
    const [method] = args
    const callback = typeof args[args.length - 1] === 'function' ? args.pop() : () => {}
    if (/^Profiler\.(startPreciseCoverage|stopPreciseCoverage|disable)$/.test(method)) quietly(takeCounts)
    args.push((/** @type {unknown} */ error, /** @type {any} */ answer) => {
      if (!error && method === 'Profiler.takePreciseCoverage') quietly(() => logCounts(answer.result))
      if (!error && /^Profiler\.(stopPreciseCoverage|disable)$/.test(method)) quietly(startCounting)
      callback(error, answer)
    })
  })
}

/** Notes a child that will not load this file. One that only replaces NODE_OPTIONS gets it back. */
function followChildren() {
  /** @param {any[]} args */
  const step = (args) => {
    const at = args.findIndex((arg, i) => i > 0 && arg && typeof arg === 'object' && !Array.isArray(arg))
    const given = args[at]?.env
    const env = given && typeof given === 'object' ? given : process.env
    if (String(env.NODE_OPTIONS).includes(__filename)) return
    if (at < 0 || !env.EARNEDPASS_COVERAGE) return log({ missed: 'a child has an environment of its own' })
    args[at] = { ...args[at], env: { ...env, NODE_OPTIONS: `--require "${__filename}" ${env.NODE_OPTIONS ?? ''}` } }
  }
  const children = require('child_process')
  for (const name of ['spawnSync', 'execSync', 'execFileSync']) before(children, name, step)
  before(threads, 'Worker', step)
  before(children.ChildProcess.prototype, 'spawn', ([options]) => {
    /** @type {string[]} */
    const pairs = options.envPairs
    const args = [{}, { env: Object.fromEntries(pairs.map((pair) => pair.split(/=([^]*)/, 2))) }]
    step(args)
    options.envPairs = Object.entries(args[1].env ?? {}).map((pair) => pair.join('='))
  })
}

function start() {
  followChildren()
  if (threads.isMainThread && process.execArgv.includes('--test')) {
    write(`${folder}/node-runner-${process.pid}`, 'w', '')
    if (!process.execArgv.join().includes('test-isolation')) return // it only starts a process for each file
  }
  if (tools.test(process.argv[1] ?? '')) return
  own = ownTestFile()
  const { Session } = require('inspector')
  const session = new Session()
  session.connect()
  const post = /** @type {Function} */ (session.post.bind(session))
  ask = (method, parameters) => {
    /** @type {any[]} */
    let reply = [new Error(`no answer to ${method}`)]
    post(method, parameters, (/** @type {any[]} */ ...args) => (reply = args)) // answered at once in one thread
    if (reply[0]) throw reply[0]
    return reply[1]
  }
  ask('Profiler.enable')
  startCounting()
  session.on('Debugger.scriptParsed', ({ params }) => quietly(() => onScript(params)))
  if (threads.isMainThread && jestOrVitest.test(process.argv[1] ?? '')) watchVM()
  else startDebugging()
  shareCounters(Session)
  flushOnExit()
  if (!threads.isMainThread || (process.send && runnerWorker.test(process.argv[1] ?? ''))) flushBeforeReports()
}

quietly(start)
