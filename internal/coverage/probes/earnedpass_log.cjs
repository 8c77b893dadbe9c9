// The log of one Node thread, which javascript.go reads. A failure of the probe goes there, and never to the project.
'use strict'
// Taken before a test can mock them.
const { closeSync, openSync, writeSync } = require('fs')
const { stringify } = JSON

const folder = require('path').dirname(__dirname)
const logFile = `${folder}/node-${process.pid}-${require('worker_threads').threadId}-${process.hrtime().join('')}.log`
let unwritten = ''

/**
 * @param {string} file
 * @param {string} flags
 * @param {string} text
 */
function write(file, flags, text) {
  const descriptor = openSync(file, flags)
  writeSync(descriptor, text)
  closeSync(descriptor)
}

/** @param {object} event */
function log(event) {
  unwritten += stringify(event) + '\n'
  try {
    write(logFile, 'a', unwritten)
    unwritten = ''
  } catch {
    // A test has replaced the file system. The next event tries again.
  }
}

/**
 * Runs a step of ours, whose failure the project must not see.
 * @param {() => void} step
 */
function quietly(step) {
  try {
    step()
  } catch (error) {
    log({ missed: String(error) })
  }
}

/**
 * Puts a function in front of another, and keeps the other's properties.
 * @param {any} owner
 * @param {string} name
 * @param {(args: any[]) => void} step which may change the arguments
 */
function before(owner, name, step) {
  owner[name] = new Proxy(owner[name], {
    apply: (original, self, args) => (quietly(() => step(args)), Reflect.apply(original, self, args)),
    construct: (original, args, made) => (quietly(() => step(args)), Reflect.construct(original, args, made)),
  })
}

module.exports = { before, folder, log, quietly, write }
