<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="earnedpass" tests="13" failures="3" skipped="6">
  <testsuite name="count" tests="7" failures="1" skipped="3">
    <testcase name="count/001-occurrences-not-lines" classname="count"></testcase>
    <testcase name="count/002-absent-pattern" classname="count"></testcase>
    <testcase name="count/003-single-occurrence" classname="count"></testcase>
    <testcase name="count/v-3fa2" classname="count" file="tools/my count/count.sh" line="2">
      <failure message="got &#34;one\ntwo \nthree&#34;, want &#34;one\ntwo\nthree&#34;" type="FAIL">got &#34;one\ntwo \nthree&#34;, want &#34;one\ntwo\nthree&#34;&#xA;finding: verifier-case-failed: a verifier&#39;s case failed&#xA;spec: Lines are printed as they are.&#xA;command: ./count.sh -n a.txt&#xA;diff:&#xA;--- wanted stdout&#xA;+++ got&#xA; one&#xA;-two&#xA;+two·&#xA; three&#xA;stderr: warning: -n&#xA;replay: cd &#39;tools/my count&#39; &amp;&amp; earnedpass run v-3fa2&#xA;fix: fix the artifact, or run `earnedpass accept count/v-3fa2 --why TEXT`&#xA;</failure>
    </testcase>
    <testcase name="count/v-77b0" classname="count" file="tools/my count/count.sh" line="2">
      <skipped message="WARN: got 1, want 0">got 1, want 0&#xA;finding: already-on-base: it fails the same way on the base&#xA;command: ./count.sh &#39;&#39; a.txt&#xA;diff:&#xA;--- wanted stdout&#xA;+++ got&#xA;-0&#xA;+1&#xA;replay: cd &#39;tools/my count&#39; &amp;&amp; earnedpass run v-77b0&#xA;</skipped>
    </testcase>
    <testcase name="count/004-old-format" classname="count" file="tools/my count/count.sh" line="2">
      <skipped message="ACCEPTED: got 4, want 4 matches">got 4, want 4 matches&#xA;finding: case-changed: the change removes this case&#xA;command: ./count.sh beta a.txt&#xA;diff:&#xA;--- wanted stdout&#xA;+++ got&#xA;-4 matches&#xA;+4&#xA;replay: cd &#39;tools/my count&#39; &amp;&amp; earnedpass run 004-old-format&#xA;</skipped>
    </testcase>
    <testcase name="count/v-0c11" classname="count">
      <skipped message="passes without the artifact too, so it is not counted"></skipped>
    </testcase>
  </testsuite>
  <testsuite name="unit" tests="3" failures="1" skipped="1">
    <testcase name="unit/test_empty" classname="unit"></testcase>
    <testcase name="unit/test_slow" classname="unit">
      <skipped message=""></skipped>
    </testcase>
    <testcase name="unit/test_total" classname="unit" file="tools/my count/tests/test_count.py" line="9">
      <failure message="assert 3 == 4" type="FAIL">assert 3 == 4&#xA;output:&#xA;def test_total():&#xA;&gt;   assert total() == 4&#xA;E   assert 3 == 4&#xA;</failure>
    </testcase>
  </testsuite>
  <testsuite name="earnedpass" tests="3" failures="1" skipped="2">
    <testcase name="tool-missing:jq" classname="earnedpass">
      <failure message="jq is not installed" type="UNVERIFIED">jq is not installed&#xA;fix: install it&#xA;</failure>
    </testcase>
    <testcase name="behaviour-changed:unit/test_format" classname="earnedpass">
      <skipped message="WARN: the base&#39;s version of test_format fails on the new code">the base&#39;s version of test_format fails on the new code&#xA;output: E   assert &#39;4&#39; == &#39;4 matches&#39;&#xA;</skipped>
    </testcase>
    <testcase name="uncovered:lib/util.py" classname="earnedpass" file="tools/my count/lib/util.py">
      <skipped message="WARN: lib/util.py changed, and nothing covers it">lib/util.py changed, and nothing covers it&#xA;fix: add it to an artifact&#39;s `paths`&#xA;</skipped>
    </testcase>
  </testsuite>
</testsuites>
