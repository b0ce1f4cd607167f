package store

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// The layout of NATS's folder, as patterns under store_dir.
const (
	streamsDir   = "streams"
	blocksDir    = "msgs"
	metadataFile = "meta.inf"
	metadataSum  = "meta.sum"
	indexFile    = "index.db"
	peersFile    = "peers.idx"

	streamFolders = natsDir + "/*/" + streamsDir + "/[^.]*"
	streamBlocks  = streamFolders + "/" + blocksDir + "/*.blk"

	// A cluster has a Raft group for each stream (S-…), and one that lists the streams
	// (_meta_). Those of consumers are left out, since readers replace their consumers.
	raftGroups    = natsDir + "/$SYS/_js_/[S_]*"
	metaGroup     = natsDir + "/$SYS/_js_/_meta_"
	raftBlocks    = raftGroups + "/" + blocksDir + "/*.blk"
	raftSnapshots = raftGroups + "/snapshots/snap.*[0-9]"
)

const (
	isMissing     = "is missing"
	failsChecksum = "fails its checksum"
)

// Damage is a file or folder that is not as NATS left it.
type Damage struct {
	// File is relative to store_dir.
	File    string
	Problem string
	// Harmless is set if the file holds nothing that cannot be written again.
	Harmless bool
}

// Inspect reads the whole store, and returns what is damaged. It changes nothing.
// NATS must not be running.
func (s *Store) Inspect(clustered bool) ([]Damage, error) {
	checks := []func() ([]Damage, error){s.checkInventory, s.checkMetadata, s.checkBlocks}
	if clustered {
		checks = append(checks, s.checkRaft)
	}
	var all []Damage
	for _, check := range checks {
		found, err := check()
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	slices.SortStableFunc(all, func(a, b Damage) int { return strings.Compare(a.File, b.File) })
	return slices.CompactFunc(all, func(a, b Damage) bool { return a.File == b.File }), nil
}

func (s *Store) path(file string) string { return filepath.Join(s.dir, file) }

func (s *Store) find(patterns ...string) []string {
	var files []string
	for _, pattern := range patterns {
		matches, _ := fs.Glob(os.DirFS(s.dir), pattern) // it fails only on a malformed pattern
		files = append(files, matches...)
	}
	return files
}

// read returns a file's content, and nothing if it is missing.
func (s *Store) read(file string) ([]byte, error) {
	data, err := os.ReadFile(s.path(file))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// checkMetadata checks each stream's settings, which the bus sets at every start.
func (s *Store) checkMetadata() ([]Damage, error) {
	var found []Damage
	for _, stream := range s.find(streamFolders) {
		file := path.Join(stream, metadataFile)
		metadata, err := s.read(file)
		if err != nil {
			return nil, err
		}
		sum, err := s.read(path.Join(stream, metadataSum))
		if err != nil {
			return nil, err
		}
		if !metadataIsValid(path.Base(stream), metadata, sum) {
			found = append(found, Damage{File: file, Problem: "is missing, or does not match " + metadataSum, Harmless: true})
		}
	}
	return found, nil
}

func (s *Store) checkBlocks() ([]Damage, error) {
	var found []Damage
	for _, file := range s.find(streamBlocks, raftBlocks) {
		block, err := s.read(file)
		if err != nil {
			return nil, err
		}
		owner := path.Base(path.Dir(path.Dir(file)))
		switch checkBlock(owner+"-"+strconv.Itoa(blockNumber(file)), block) {
		case blockWhole:
		case blockCorrupt:
			found = append(found, Damage{File: file, Problem: failsChecksum})
		case blockTorn:
			// An interrupted write, which was never acknowledged, leaves the last block so.
			if !s.isLastBlock(file) {
				found = append(found, Damage{File: file, Problem: "is cut short"})
			}
		}
	}
	return found, nil
}

func blockName(number int) string { return strconv.Itoa(number) + ".blk" }

func blockNumber(file string) int {
	number, _ := strconv.Atoi(strings.TrimSuffix(path.Base(file), ".blk")) // NATS names blocks by number
	return number
}

func (s *Store) isLastBlock(file string) bool {
	siblings := s.find(path.Dir(file) + "/*.blk")
	return !slices.ContainsFunc(siblings, func(other string) bool { return blockNumber(other) > blockNumber(file) })
}

func (s *Store) checkRaft() ([]Damage, error) {
	var found []Damage
	// A cluster deletes the streams that its list lacks, so it would destroy a single bus's store.
	if len(s.find(streamFolders)) > 0 && len(s.find(metaGroup)) == 0 {
		found = append(found, Damage{File: metaGroup, Problem: "is missing, as it is from the store of a single bus, which cannot join a cluster"})
	}
	for _, file := range s.find(raftSnapshots) {
		snapshot, err := s.read(file)
		if err != nil {
			return nil, err
		}
		group := path.Base(path.Dir(path.Dir(file)))
		if !snapshotIsValid(group, snapshot) {
			found = append(found, Damage{File: file, Problem: failsChecksum})
		}
	}
	for _, file := range s.find(raftGroups + "/" + peersFile) {
		peers, err := s.read(file)
		if err != nil {
			return nil, err
		}
		if !peersAreValid(peers) {
			found = append(found, Damage{File: file, Problem: "is not a list of nodes"})
		}
	}
	return found, nil
}
