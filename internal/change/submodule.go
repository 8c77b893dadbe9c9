package change

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/config"
)

// compareSubmodules compares each submodule's files with those of the commit that the base has for it.
// r is the work tree's repository, with the base at hand.
func (c *comparison) compareSubmodules(
	ctx context.Context, w *workTree, r *Repo, base string, differences []difference,
) error {
	changed := map[string]difference{}
	for _, d := range differences {
		if d.old.mode == gitlink || d.newMode == gitlink {
			changed[w.nameOf(d.old.path)] = d
		}
	}
	for _, nested := range w.nested {
		name := strings.TrimSuffix(nested.at, "/")
		d, differs := changed[name]
		delete(changed, name)
		var err error
		switch {
		case !differs && nested.commit == "": // another repository that only lies here
		case !differs:
			err = c.compareSubmodule(ctx, nested, nested.commit)
		case d.old.mode != gitlink:
			c.addAll(nested)
		case nested.lagsBehind(ctx, d.old.id):
			c.Files = append(c.Files, name)
			c.Missing = append(c.Missing, Missing{
				Path: name, Unlisted: true,
				Cause: "The change moves the submodule " + name + " to a commit that is not the one checked out. " +
					"`git submodule update` checks it out.",
			})
		default:
			err = c.compareSubmodule(ctx, nested, d.old.id)
			if errors.Is(err, errUnfetched) { // the change may have moved it to another server
				c.addAll(nested)
				err = c.restore(ctx, r, base, d.old, name)
			}
		}
		if err := c.noteUnfetched(name, err); err != nil {
			return err
		}
	}
	for name, d := range changed {
		c.Files = append(c.Files, name)
		switch {
		case d.old.mode != gitlink:
		case d.newMode == gitlink:
			c.Missing = append(c.Missing, Missing{
				Path: name, Unlisted: true,
				Cause: "The change moves the submodule " + name + " to another commit, but it is not checked out.",
			})
		default:
			if err := c.noteUnfetched(name, c.restore(ctx, r, base, d.old, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// lagsBehind reports whether the change moves a submodule away from the commit old, while its files did not
// follow. A pull or a switch of branches leaves it so. Further commits on top of the recorded one are fine.
func (w *workTree) lagsBehind(ctx context.Context, old string) bool {
	if w.commit == "" || w.commit == old {
		return false
	}
	_, err := w.repo.git(ctx, "merge-base", "--is-ancestor", w.commit, "HEAD")
	return err != nil || w.repo.Head(ctx) == old
}

// holdsOurFiles reports whether a submodule at this place would hold the config, frozen cases or acceptances.
func holdsOurFiles(name string) bool { return strings.HasPrefix(name+"/", config.Dir+"/") }

func (c *comparison) compareSubmodule(ctx context.Context, nested *workTree, commit string) error {
	c.untracked = append(c.untracked, nested.untracked...)
	return c.compare(ctx, nested, commit)
}

// addAll records that the base has none of a submodule's files.
func (c *comparison) addAll(nested *workTree) {
	for _, one := range nested.all() {
		c.untracked = append(c.untracked, one.untracked...)
		for _, name := range one.names {
			c.undo[name] = nil
		}
	}
}

func (c *comparison) noteUnfetched(name string, err error) error {
	if !errors.Is(err, errUnfetched) {
		return err
	}
	c.Files = append(c.Files, name)
	c.Missing = append(c.Missing, Missing{
		Path: name, Unlisted: true,
		Cause: fmt.Sprintf("The base needs its own commit of the submodule %s, but %v.", name, err),
	})
	return nil
}

// restore gives the base every file of a submodule that the checkout does not hold. link is its entry in
// the parent's commit, and at is its place in the project.
func (c *comparison) restore(ctx context.Context, parent *Repo, commit string, link entry, at string) error {
	empty, err := parent.newScratch()
	if err != nil {
		return err
	}
	defer empty.close()
	r, release, err := parent.submoduleAt(ctx, empty, commit, link.path).holding(ctx, link.id)
	if err != nil {
		return err
	}
	defer release()
	tree, err := r.listTree(ctx, link.id)
	if err != nil {
		return err
	}
	isLink := func(e entry) bool { return e.mode == gitlink }
	files, err := r.checkOut(ctx, slices.DeleteFunc(slices.Clone(tree), isLink), r.attributesIn(tree))
	if err == nil {
		err = r.applyFilters(ctx, files)
	}
	if err != nil {
		return err
	}
	for _, e := range tree {
		name := path.Join(at, e.path)
		if isLink(e) {
			err = errors.Join(err, c.noteUnfetched(name, c.restore(ctx, r, link.id, e, name)))
		} else if file := files[e.path]; file != nil {
			c.undo[name] = file.content
			c.Missing = append(c.Missing, file.missing(name, "The base needs its own version of")...)
		}
	}
	return err
}

// submoduleAt returns a repository for the submodule that a commit has at a path. It has the objects
// that git kept of that submodule, if any, and the origin that the commit's .gitmodules names.
func (r *Repo) submoduleAt(ctx context.Context, empty *scratchRepo, commit, at string) *Repo {
	sub := &Repo{
		Root: empty.Root, TopLevel: empty.Root, GitDir: empty.dir + "/git", CommonDir: empty.dir + "/git",
		environ: empty.environ, remote: Remote{Server: r.remote.Server, Token: r.remote.Token}, spool: r.spool,
		config: r.config.startingWith("filter.", "lfs.storage", "extensions.objectformat"),
	}
	modules := r.modulesAt(ctx, commit)
	for _, one := range modules {
		module, isPath := strings.CutSuffix(one.key, ".path")
		name := strings.TrimPrefix(module, "submodule.")
		if !isPath || one.value != at || !filepath.IsLocal(name) {
			continue
		}
		if kept := filepath.Join(r.GitDir, "modules", name); exists(filepath.Join(kept, "objects")) {
			sub.GitDir, sub.extraObjects = kept, []string{filepath.Join(kept, "objects")}
			sub.config = append(settings{{"lfs.storage", filepath.Join(kept, "lfs")}}, sub.config...)
		}
		address := modules.get(module + ".url")
		if strings.HasPrefix(address, "./") || strings.HasPrefix(address, "../") {
			address, _ = url.JoinPath(r.origin(), address)
		}
		sub.config = append(sub.config, setting{"remote.origin.url", address})
	}
	return sub
}

func (r *Repo) modulesAt(ctx context.Context, commit string) settings {
	text, _ := r.readBlob(ctx, commit+":.gitmodules")
	out, _ := r.run(ctx, nil, text, "config", "--list", "-z", "--no-includes", "--file", "-")
	return parseSettings(out)
}
