// Keeps vitest started, with its server and all that it has transformed. warm.go describes the requests.
// Its arguments are the path of vitest's program, and that program's arguments.
'use strict'
const fs = require('fs')
const path = require('path')
const readline = require('readline')
const { pathToFileURL } = require('url')

/** @typedef {{ edited: string[], files: string[], pattern: string }} Request */

const report = path.join(__dirname, 'report')

/** @returns {Promise<any>} a vitest with the command's own settings, which checks no types and no coverage */
async function create() {
  const [program, ...args] = process.argv.slice(2)
  const { createVitest, parseCLI } = await import(pathToFileURL(path.join(program, '../dist/node.js')).href)
  const { filter, options } = parseCLI(['vitest', ...args])
  if (filter.length || options.testNamePattern) throw new Error('the command chooses its own tests')
  Object.assign(process.env, { TEST: 'true', VITEST: 'true', NODE_ENV: process.env.NODE_ENV ?? 'test' })
  // It keeps transformed files in TMPDIR, which is emptied between requests.
  const { TMPDIR } = process.env
  process.env.TMPDIR = __dirname
  const vitest = await createVitest('test', {
    ...options,
    watch: false,
    bail: 1,
    reporter: ['json'],
    outputFile: { json: report },
    coverage: { enabled: false },
    typecheck: { enabled: false },
  })
  process.env.TMPDIR = TMPDIR
  // What a global set-up starts would be shared by all requests.
  const configs = [vitest.config, ...vitest.projects.map((/** @type {any} */ project) => project.config)]
  if (configs.some((config) => config.globalSetup?.length || config.browser?.enabled || config.testNamePattern)) {
    throw new Error('the settings need a new start for each run')
  }
  return vitest
}

/**
 * @param {any} vitest
 * @param {Request} request
 * @param {string[]} stale the files whose text may have changed since they were transformed
 * @returns {Promise<number>} the exit status
 */
async function run(vitest, request, stale) {
  for (const project of vitest.projects) {
    const server = project.vite ?? project.server
    const graphs = server.environments ? Object.values(server.environments) : [server]
    for (const { moduleGraph } of graphs) stale.forEach((file) => moduleGraph.onFileChange(file))
    project.config.testNamePattern = request.pattern ? new RegExp(request.pattern) : undefined
  }
  vitest.state.filesMap.clear()
  process.exitCode = 0
  await vitest.start(request.files)
  return Number(process.exitCode)
}

async function serve() {
  const vitest = await create()
  fs.writeFileSync(path.join(__dirname, 'ready'), '')
  fs.writeSync(1, '\n')
  /** @type {string[]} */
  let edited = []
  for await (const folder of readline.createInterface(fs.createReadStream(path.join(__dirname, 'requests')))) {
    /** @type {Request} */
    const request = JSON.parse(fs.readFileSync(`${folder}/request.json`, 'utf8'))
    const status = await run(vitest, request, [...edited, ...request.edited])
    edited = request.edited
    fs.renameSync(report, `${folder}/runs/1/report`)
    fs.writeFileSync(`${folder}/runs/1/exit`, `${status}\n`)
    fs.writeSync(1, '\n')
  }
}

serve().catch((error) => {
  console.error(error)
  process.kill(process.pid, 'SIGKILL') // a plain exit would wait for the thread that reads the pipe
})
