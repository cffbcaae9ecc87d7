# Copy this into your repository, and include it from .gitlab-ci.yml. The first pipeline
# on the default branch makes the baseline. To accept a regression, run the manual job
# gpubench-accept in the newest pipeline of the default branch.
gpubench:
  stage: test
  # The tag of your GPU runner. It needs gpubench on its PATH.
  tags: [gpu]
  # One job of the project at a time has the GPU and the cache.
  resource_group: gpubench
  timeout: 30m
  variables:
    GPUBENCH_RECORD: "false"
    # A pipeline variable overrides this, in a project that allows pipeline variables.
    GPUBENCH_ACCEPT: "false"
    GPUBENCH_CACHE_POLICY: pull
    # Other projects' jobs on this machine wait for the same lock. In containers,
    # name a folder that they all mount.
    GPUBENCH_LOCK: /tmp/gpubench.lock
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
    # Merge requests read the baseline of the protected default branch. This also lets
    # any branch write the cache.
    unprotect: true
    when: always
  script:
    # To gate benchmarks of your own, run them under the lock first, and give
    # gate their output in place of --backend cuda.
    - >-
      flock "$GPUBENCH_LOCK" gpubench gate --backend cuda --dir gpubench-state --out gpubench-report
      --record="$GPUBENCH_RECORD" --accept="$GPUBENCH_ACCEPT" --label "$CI_COMMIT_SHORT_SHA"
  artifacts:
    when: always
    expose_as: gpubench report
    paths: [gpubench-report/]

# Measures again, and makes that run the baseline even if it regressed. Only someone
# who may merge to the default branch can start it.
gpubench-accept:
  extends: gpubench
  variables:
    GPUBENCH_RECORD: "true"
    GPUBENCH_ACCEPT: "true"
    GPUBENCH_CACHE_POLICY: pull-push
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      when: manual
      # Without this, every pipeline would wait until someone ran the job.
      allow_failure: true
