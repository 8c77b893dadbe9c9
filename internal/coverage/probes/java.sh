#!/usr/bin/env bash
# agent JAVA_HOME FOLDER builds the agent, and prints the option that gives it to a JVM.
# It fails where there is no javac, or no ASM in that folder, in Maven's repository or among Debian's jars.
here=${0%/*}
jdk=${1%/jre}
[[ $jdk ]] && PATH=$jdk/bin:$PATH

newest_asm() {
  local jar
  for jar in {"$2",/usr/share/java,"${MAVEN_USER_HOME-}"/repository/org/ow2/asm/asm/*}/asm-{[7-9],[1-9][0-9]}.*jar; do
    [[ -f $jar && $jar != *-sources.jar && $jar != *-javadoc.jar ]] && printf '%s\t%s\n' "${jar##*/}" "$jar"
  done | sort -V | tail -n 1 | cut -f 2
}

build() {
  local asm quick=(-J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC)
  asm=$(newest_asm "$@")
  [[ $asm ]] && cp "$asm" "$here/asm.jar" && mkdir -p "$here/classes" &&
    javac "${quick[@]}" -source 8 -target 8 -proc:none -cp "$here/asm.jar" -d "$here/classes" "$here"/*.java &&
    : >"$here/built"
}

[[ -e $here/built ]] || build "$@" >/dev/null 2>&1 </dev/null || exit
printf '%s\n' "-javaagent:$here/agent.jar=$here"
