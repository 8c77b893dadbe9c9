why: An earlier version used grep -c, which counts a line with two matches once.
quote: two matches on one line are two
run: ./count.sh beta sample.txt
expect:
  stdout: 4
