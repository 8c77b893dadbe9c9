package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/earnedpass/earnedpass/internal/sandbox/mirror"
	"github.com/earnedpass/earnedpass/internal/sandbox/supervisor"
)

// cache is a folder in which a tool keeps what it built or downloaded.
type cache struct {
	place    string
	variable string // that names it, or ""
	standIn  string // its place in the run's own caches
	// installed: an earlier step put the project's dependencies there, maybe with credentials that commands lack.
	installed bool
}

// ownCaches is what the run's own folder of caches starts with, by name in that folder.
type ownCaches struct{ links, texts, copies map[string]string }

func (s *Sandbox) ownCachesDir() string { return filepath.Join(s.temp.path, "cache") }

// openCaches lets commands write the caches. Where Nobody may not write one, commands get a copy if it is
// small, and otherwise an empty one. Only a large store of dependencies is worth overriding file modes for.
func (s *Sandbox) openCaches(caches []cache, own ownCaches) {
	p, small := s.policy, size{files: 1000, bytes: 16 << 20}
	caches = slices.DeleteFunc(caches, func(c cache) bool {
		resolved, err := realPath(c.place)
		return !filepath.IsAbs(c.place) || err != nil || p.guards(resolved) || p.hidesByName(resolved)
	})
	isSmall := func(c cache) bool { return !measure(c.place+"/", small).exceeds(small) }
	for _, c := range caches {
		if c.installed && !p.barred && p.bars(c.place, supervisor.Write) && !isSmall(c) {
			p.barred = true
		}
	}
	for _, c := range caches {
		place := c.place
		if p.barred || !p.bars(c.place, supervisor.Write) {
			p.open(c.place, supervisor.Write)
			own.links[c.standIn] = c.place
		} else {
			place = filepath.Join(s.ownCachesDir(), c.standIn)
			if isSmall(c) {
				own.copies[c.standIn] = c.place
			}
		}
		if c.variable != "" {
			s.tools[c.variable] = place
		}
	}
}

// makeOwnCaches makes the run's own folder of caches, which all its trees share.
func (s *Sandbox) makeOwnCaches(caches ownCaches) error {
	own := s.ownCachesDir()
	err := os.Mkdir(own, 0o755)
	for name, target := range caches.links {
		link := filepath.Join(own, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(link), 0o755), os.Symlink(target, link))
	}
	for name, text := range caches.texts {
		file := filepath.Join(own, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o644))
	}
	for name, source := range caches.copies {
		if dir := filepath.Join(own, name); os.CopyFS(dir, os.DirFS(source)) != nil {
			err = errors.Join(err, os.RemoveAll(dir)) // an empty cache works, and a part of one may not
		}
	}
	s.policy.rules[own] = supervisor.Write
	if err != nil || s.owner == mirror.Us {
		return err
	}
	err = filepath.WalkDir(own, func(name string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(name, s.owner, s.owner))
	})
	// The folder is open to Nobody's group alone, since the trees hold the project's source.
	return errors.Join(err, os.Chown(s.temp.path, -1, s.owner), os.Chmod(s.temp.path, 0o750))
}
