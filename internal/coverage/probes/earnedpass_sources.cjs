// Tells which source files a script was made from.
'use strict'
// Taken before a test can mock them.
const { existsSync, readFileSync } = require('fs')
const { basename, dirname, resolve } = require('path')
const { fileURLToPath } = require('url')
const { folder, write } = require('./earnedpass_log.cjs')
const { parse, stringify } = JSON

/** @typedef {{ file: string, sources: string[], copy?: string }} Description */

/** Installed code, ours, and vite's virtual modules. */
const dependency = /^\/@|\/node_modules\/|\/\.yarn\/|\/\.pnp\.|\/earnedpass_\w+\.cjs$/
/** @type {Set<string>} */
const targets = new Set(parse(readFileSync(`${folder}/node-targets`, 'utf8')))

/** @param {string} url */
function pathOf(url) {
  return (url.startsWith('file:') ? fileURLToPath(url) : url).replace(/\?[^/]*$/, '')
}

/**
 * Returns a script's source map, with an absolute path for each source.
 * @param {string} file
 * @param {string} url
 * @returns {{ sources: string[] } | undefined}
 */
function readMap(file, url) {
  const inline = /^data:[^,]*;base64,/.exec(url)
  const home = inline ? file : resolve(dirname(file), pathOf(url))
  if (!inline && !existsSync(home)) return undefined
  const map = parse(inline ? Buffer.from(url.slice(inline[0].length), 'base64').toString() : readFileSync(home, 'utf8'))
  const sources = map.sources?.map((/** @type {string | null} */ name) => {
    const source = resolve(dirname(home), pathOf(map.sourceRoot ?? ''), pathOf(name ?? ''))
    // Some transformers name the file that they were given from another folder than its own.
    return map.sources.length === 1 && basename(source) === basename(file) && !existsSync(source) ? file : source
  })
  return sources?.length ? { ...map, sources, sourceRoot: '' } : undefined
}

/**
 * Says what a script was made from. If that is a target, it keeps a copy of the script and its map.
 * @param {string} file
 * @param {string | undefined} mapURL
 * @param {() => string} getText
 * @returns {Description}
 */
function describe(file, mapURL, getText) {
  const map = mapURL ? readMap(file, mapURL) : undefined
  const sources = map?.sources ?? [file]
  if (!targets.has(file) && !sources.some((source) => targets.has(source))) return { file, sources }
  const content = stringify({ text: getText().replace(/\n\/\/# sourceMappingURL=data:.*\s*$/, '\n'), map })
  const copy = `node-${require('crypto').createHash('sha256').update(file + content).digest('hex')}.json`
  if (!existsSync(`${folder}/${copy}`)) write(`${folder}/${copy}`, 'w', content)
  return { file, sources, copy }
}

/**
 * @param {string} url
 * @returns {string | undefined} a script's file, unless it is of no interest
 */
function projectFile(url) {
  const file = /^(file:)?\//.test(url) ? pathOf(url) : undefined
  return file && (targets.has(file) || !dependency.test(file)) ? file : undefined
}

module.exports = { describe, pathOf, projectFile }
