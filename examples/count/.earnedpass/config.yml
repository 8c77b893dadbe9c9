version: 1
artifacts:
  - name: count
    paths: [count.sh]
    spec: SPEC.md
    run: ./count.sh {pattern} {file}
