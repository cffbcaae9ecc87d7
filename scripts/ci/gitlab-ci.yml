# Include this from .gitlab-ci.yml. docs/regressions.md explains it.
gpubench:
  stage: test
  # The tag of your GPU runner. It needs Go, bash and libcudart.
  tags: [gpu]
  # One job at a time has the GPU and the cache.
  resource_group: gpubench
  timeout: 30m
  variables:
    GPUBENCH: ./gpubench
    GPUBENCH_LABEL: $CI_COMMIT_SHORT_SHA
    GPUBENCH_CACHE_POLICY: pull
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      variables:
        GPUBENCH_RECORD: "true"
        GPUBENCH_CACHE_POLICY: pull-push
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  cache:
    key: gpubench-state
    paths: [gpubench-state]
    policy: $GPUBENCH_CACHE_POLICY
    # Merge requests read the baseline of the protected default branch.
    unprotect: true
    when: always
  script:
    - CGO_ENABLED=0 go build -o gpubench ./cmd/gpubench
    - scripts/ci/gate.sh
  artifacts:
    when: always
    expose_as: gpubench report
    paths: [gpubench-report/]
