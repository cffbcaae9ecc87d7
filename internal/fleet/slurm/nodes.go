package slurm

import (
	"context"
	"regexp"
	"strconv"
	"strings"
)

// Node is a node as a member of one partition.
type Node struct {
	Name, Partition string
	// GPUs is how many Slurm knows of.
	GPUs int
	// State is sinfo's word with its suffix, such as "idle~" or "down*".
	State string
	// Reason is the administrator's, for a node that is out of service.
	Reason string
	// Shared says that the partition lets other jobs onto a node whatever a job asks.
	Shared bool
}

// Nodes lists the nodes of these partitions, separated by commas, or of all. A
// node that is in several comes once, in the default partition if that is one.
func (Cluster) Nodes(ctx context.Context, partitions string) ([]Node, error) {
	args := []string{"sinfo", "--noheader", "--Node", "--format=%N|%P|%T|%G|%h|%E"}
	if partitions != "" {
		args = append(args, "--partition="+partitions)
	}
	output, err := call(ctx, "", args...)
	return parseNodes(output), err
}

func parseNodes(output string) []Node {
	var nodes []Node
	index := map[string]int{}
	for _, f := range records(output, 6) {
		partition, isDefault := strings.CutSuffix(f[1], "*")
		n := Node{Name: f[0], Partition: partition, State: strings.ToLower(f[2]), GPUs: countGPUs(f[3]), Shared: strings.HasPrefix(f[4], "FORCE")}
		if f[5] != "none" {
			n.Reason = f[5]
		}
		if i, seen := index[n.Name]; !seen {
			index[n.Name], nodes = len(nodes), append(nodes, n)
		} else if isDefault {
			nodes[i] = n
		}
	}
	return nodes
}

var sockets = regexp.MustCompile(`\([^)]*\)`)

// countGPUs reads a list of generic resources, such as "gpu:a100:4(S:0,2),shard:16".
func countGPUs(resources string) (total int) {
	for resource := range strings.SplitSeq(sockets.ReplaceAllString(resources, ""), ",") {
		if parts := strings.Split(resource, ":"); parts[0] == "gpu" {
			n, err := strconv.Atoi(parts[len(parts)-1])
			if err != nil {
				n = 1
			}
			total += n
		}
	}
	return total
}

// Idle reports whether a job could start on the node at once.
func (n Node) Idle() bool { return n.State == "idle" }

// Unavailable says why the node takes no job until someone mends it, or is
// empty. A node that is powered down, rebooting or reserved comes back by itself.
func (n Node) Unavailable() string {
	state := strings.TrimRight(n.State, "*~#!%$@^-+")
	switch {
	case strings.ContainsAny(n.State, "@^"):
		return ""
	case state == "down", state == "drained", state == "draining", state == "failing":
	case state == "fail":
		state = "marked as about to fail"
	case state == "inval":
		state = "registered with less than it is configured to have"
	case state == "future":
		state = "not yet in service"
	case strings.HasSuffix(n.State, "*"):
		state = "not responding"
	default:
		return ""
	}
	if n.Reason != "" {
		state += ": " + n.Reason
	}
	return "the node is " + state
}

// Expand returns the names in a host list such as "gpu[01-04],dgx7".
func (Cluster) Expand(ctx context.Context, list string) ([]string, error) {
	output, err := call(ctx, "", "scontrol", "show", "hostnames", list)
	return strings.Fields(output), err
}
