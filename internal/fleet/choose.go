package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gpubench/internal/fleet/slurm"
	"gpubench/internal/text/textfile"
)

// Choose finds the nodes to measure: those in the host list, or else those of
// the partition that have GPUs. With neither, it takes the folder's own nodes,
// and for a new folder the GPU nodes of every partition.
func (s *Survey) Choose(ctx context.Context, partition, hostList string) error {
	again := partition == "" && hostList == "" && len(s.Folder.Nodes) > 0
	if again {
		s.partitions = s.Folder.partitions()
	} else {
		s.partitions = partition
	}
	known, err := s.Cluster.Nodes(ctx, s.partitions)
	if err != nil {
		return err
	}
	switch {
	case again:
		for _, e := range s.Folder.Nodes {
			node := find(known, e.Name)
			node.Partition = e.Partition
			s.chosen = append(s.chosen, node)
		}
	case len(known) == 0 && partition != "":
		return fmt.Errorf("--partition %s: Slurm has no such partition, or it has no nodes: `sinfo` lists them", partition)
	case hostList != "":
		s.chosen, err = s.named(ctx, known, hostList)
	default:
		s.chosen = slices.DeleteFunc(known, func(n slurm.Node) bool { return n.GPUs == 0 })
		if len(s.chosen) == 0 {
			err = errors.New("no node" + s.within() + " has a GPU that Slurm knows of: name the nodes with --nodes")
		}
	}
	if i := slices.IndexFunc(s.chosen, func(n slurm.Node) bool { return !nodeName.MatchString(n.Name) }); i >= 0 {
		return fmt.Errorf("the node %s cannot give its name to a folder", textfile.Excerpt(s.chosen[i].Name))
	}
	return err
}

func (s *Survey) named(ctx context.Context, known []slurm.Node, hostList string) ([]slurm.Node, error) {
	names, err := s.Cluster.Expand(ctx, hostList)
	if err != nil {
		return nil, fmt.Errorf("--nodes: %w", err)
	}
	if len(names) == 0 || strings.Count(hostList, "[") != strings.Count(hostList, "]") {
		return nil, fmt.Errorf("--nodes %s is not a host list, such as gpu[01-04],dgx7", textfile.Excerpt(hostList))
	}
	var nodes []slurm.Node
	for _, name := range names {
		node := find(known, name)
		if node.State == "" {
			return nil, fmt.Errorf("--nodes: Slurm has no node %s%s", textfile.Excerpt(name), s.within())
		}
		if !slices.Contains(nodes, node) {
			nodes = append(nodes, node)
		}
	}
	return nodes, nil
}

func (s *Survey) within() string {
	if s.partitions == "" {
		return ""
	}
	return " in partition " + s.partitions
}

// find returns a node with no State for a name that is not among nodes.
func find(nodes []slurm.Node, name string) slurm.Node {
	if i := slices.IndexFunc(nodes, func(n slurm.Node) bool { return n.Name == name }); i >= 0 {
		return nodes[i]
	}
	return slurm.Node{Name: name}
}

// unavailable says why a node takes no job, or is empty.
func unavailable(node slurm.Node) string {
	if node.State == "" {
		return "Slurm no longer lists the node in its partition"
	}
	return node.Unavailable()
}

// partitions lists those that the folder's nodes were submitted to.
func (f *Folder) partitions() string {
	var names []string
	for _, e := range f.Nodes {
		names = append(names, e.Partition)
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ",")
}
