interface Scale { grade(score: number): Map<string, Array<number>>; }
// QUIET a comment: a >= b && true
export function grade<T extends { n: number }>(scale: Record<string, T>, score?: number): boolean {
  const seen = new Set<string>();
  if (score! >= 50 || seen.size<score!) {
    seen.add("QUIET 1 + 2");
  }
  return <boolean>scale.a.ok;
}
