# shellcheck shell=bash
# Sourced by the scripts that run a program from the end-to-end module.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# Builds if need be, and becomes the class's main method. Its JVM is kept frugal, since it shares
# the cores with what it tests.
run_program() {
  "$root/bin/build"
  exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Xmn128m \
    -Duser.language=en -Duser.country=US \
    -cp "$root/src/test/target/test-classes:$(<"$root/src/test/target/classpath")" "$@"
}
