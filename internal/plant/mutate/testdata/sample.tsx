const first = <T,>(all: T[]) => all[0];
export const Badge = ({ n }: Props) =>
  n > 9 ? <b title="QUIET a > b" onClick={() => go(n)}>QUIET it's 1 + 2 <br/><>QUIET true</></b> : n - 1;
