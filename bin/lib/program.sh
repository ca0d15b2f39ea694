# shellcheck shell=bash
# Sourced by the scripts that run a program from the test classes of a module.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# A command that run_program puts before java.
wrapper=()

# run_program MODULE CLASS ARG... builds if need be, and runs the class in place of this shell.
# Its JVM uses little processor time, since it shares the cores with what it tests.
run_program() {
  local target=$root/$1/target
  shift
  "$root/bin/build"
  exec ${wrapper[@]+"${wrapper[@]}"} "${JAVA_HOME:+$JAVA_HOME/bin/}java" -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Xmn128m \
    -Duser.language=en -Duser.country=US \
    -cp "$target/test-classes:$(<"$target/classpath")" "$@"
}
