#!/usr/bin/env node
/* QUIET a comment: a >= b && true */
const pattern = /QUIET[/"]+ 1 < 2/g, half = size / 2 / n
function* grade(score, rest) {
  if (score >= 50 && !pattern.test(`QUIET ${score > 1 ? `QUIET }` : '`'} 1 + 2`)) return false
  for (let i = 0; i<rest.length; i++) total += rest[i]
  console.log('QUIET it\'s 1 < 2', { a: 1.5, b() { return; } })
  rest.map((x) => x * x)
    .sort();
  return score === n // QUIET 1 + 2
}
