why: The simplest count must stay right.
run: ./count.sh alpha sample.txt
expect:
  stdout: 1
