// Package cluster tests gpubench fleet on a real Slurm, which
// scripts/slurm-cluster.sh starts on this machine. Its tests have the build tag "release".
package cluster
