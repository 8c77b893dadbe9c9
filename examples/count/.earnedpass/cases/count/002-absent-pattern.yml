why: No match must print 0, not nothing. The spec leaves the exit status open.
run: ./count.sh delta sample.txt
expect:
  stdout: 0
  exit: any
