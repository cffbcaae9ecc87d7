version: "2"
run:
  tests: true
  build-tags:
    - release
  allow-parallel-runners: true
linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    # Each rule lists all that a folder may import from this module. Tests, and
    # their helpers such as emutest, may import anything.
    depguard:
      rules:
        text:
          files: ["${base-path}/internal/text/**", "${base-path}/internal/stat/**", "${base-path}/internal/parallel/**",
            "${base-path}/internal/cubin/**", "${base-path}/bench/result/**", "!$test"]
          allow: [gpubench/internal/text/, gpubench/internal/stat, gpubench/internal/parallel, gpubench/internal/backend/origin]
          <<: &direction
            list-mode: lax
            deny: [{pkg: gpubench/, desc: "it is against the direction: see the map in CONTRIBUTING.md"}]
        files:
          files: ["${base-path}/internal/files/**", "!$test"]
          allow: [gpubench/internal/text/, gpubench/internal/stat, gpubench/internal/parallel, gpubench/internal/backend/origin]
          <<: *direction
        ffi:
          files: ["${base-path}/internal/ffi/**", "${base-path}/cuda/**", "!$test"]
          allow: [gpubench/internal/text/, gpubench/internal/stat, gpubench/internal/parallel, gpubench/internal/backend/origin,
            gpubench/internal/ffi, gpubench/internal/cubin]
          <<: *direction
        kernels:
          files: ["${base-path}/kernels/**", "!$test"]
          allow: [gpubench/internal/text/, gpubench/internal/stat, gpubench/internal/parallel, gpubench/internal/backend/origin,
            gpubench/cuda]
          <<: *direction
        backend:
          files: ["${base-path}/internal/backend/**", "!$test", "!**/*test/*.go"]
          allow: [gpubench/internal/text/, gpubench/internal/stat, gpubench/internal/parallel,
            gpubench/internal/ffi, gpubench/cuda,
            gpubench/internal/backend]
          <<: *direction
        measure:
          files: ["${base-path}/internal/measure/**", "!$test"]
          allow: [gpubench/internal/text/, gpubench/internal/stat, gpubench/internal/parallel,
            gpubench/internal/ffi, gpubench/cuda,
            gpubench/internal/backend, gpubench/kernels, gpubench/bench/result, gpubench/internal/measure/]
          <<: *direction
        machine:
          files: ["${base-path}/internal/machine/**", "!$test"]
          allow: [gpubench/internal/text/, gpubench/internal/stat, gpubench/internal/parallel,
            gpubench/internal/ffi, gpubench/cuda,
            gpubench/internal/backend, gpubench/kernels, gpubench/bench/result, gpubench/internal/measure/,
            gpubench/internal/render/, gpubench/internal/machine/]
          <<: *direction
        answer:
          files: ["${base-path}/internal/answer/**", "!$test"]
          allow: [gpubench/internal/text/, gpubench/internal/stat, gpubench/internal/parallel, gpubench/internal/backend/origin,
            gpubench/bench/result,
            gpubench/internal/answer]
          <<: *direction
        render:
          files: ["${base-path}/internal/render/**", "!$test", "!**/*test/*.go"]
          allow: [gpubench/internal/text/, gpubench/internal/stat, gpubench/internal/parallel, gpubench/internal/backend/origin,
            gpubench/internal/files, gpubench/internal/render/]
          <<: *direction
        gate:
          files: ["${base-path}/internal/gate/**", "!$test"]
          allow: [gpubench/internal/text/, gpubench/internal/stat, gpubench/internal/parallel, gpubench/internal/backend/origin,
            gpubench/bench/result, gpubench/internal/program/finding,
            gpubench/internal/answer, gpubench/internal/files, gpubench/internal/render/, gpubench/internal/gate]
          <<: *direction
        fleet:
          files: ["${base-path}/internal/fleet/**", "!$test"]
          allow: [gpubench/internal/text/, gpubench/internal/stat, gpubench/internal/parallel, gpubench/internal/backend/origin,
            gpubench/bench/result, gpubench/internal/answer, gpubench/internal/files, gpubench/internal/render/,
            gpubench/internal/measure/, gpubench/internal/fleet]
          <<: *direction
        reports:
          files: ["${base-path}/reports/**", "!$test"]
          allow: [gpubench/internal/text/, gpubench/internal/stat, gpubench/internal/parallel, gpubench/internal/backend/origin,
            gpubench/bench/result,
            gpubench/internal/answer, gpubench/internal/files, gpubench/internal/render/]
          <<: *direction
        program:
          files: ["${base-path}/internal/program/**", "!$test"]
          allow: [gpubench/internal/text/, gpubench/internal/stat, gpubench/internal/parallel,
            gpubench/internal/ffi, gpubench/cuda,
            gpubench/internal/backend, gpubench/kernels, gpubench/bench/result, gpubench/internal/measure/,
            gpubench/internal/machine/, gpubench/internal/answer, gpubench/internal/render/,
            gpubench/internal/files, gpubench/internal/cubin, gpubench/internal/program/]
          <<: *direction
        experiments:
          files: ["${base-path}/bench/suite/**", "!$test"]
          allow: [gpubench/internal/text/, gpubench/internal/stat, gpubench/internal/parallel, gpubench/internal/backend/origin,
            gpubench/internal/ffi, gpubench/cuda,
            gpubench/kernels, gpubench/bench$, gpubench/bench/result, gpubench/internal/measure/,
            gpubench/internal/answer]
          <<: *direction
        harness:
          files: ["${base-path}/bench/*.go", "!$test"]
          allow: [gpubench/internal/text/, gpubench/internal/stat, gpubench/internal/parallel,
            gpubench/internal/ffi, gpubench/cuda,
            gpubench/internal/backend, gpubench/kernels, gpubench/bench/result, gpubench/internal/measure/,
            gpubench/internal/machine/, gpubench/internal/answer]
          <<: *direction
        testing:
          files: ["!$test", "!**/*test/*.go", "!${base-path}/internal/testing/**"]
          deny: [{pkg: gpubench/internal/testing/, desc: "only tests use it"}, {pkg: testing, desc: "only tests use it"}]
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable:
    - gofmt
