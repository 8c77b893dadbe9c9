package testrunner

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/earnedpass/earnedpass/internal/lang"
	"github.com/earnedpass/earnedpass/internal/testrunner/testreport"
)

var (
	rubyNotInstalled = regexp.MustCompile(
		`Could not find (gem '[^']+'|.* in (any of the sources|locally installed gems))|` +
			`bundler: command not found: \S+|can't find (gem|executable) \S+|Could not find 'bundler'.*|` +
			`Your Ruby version is .*|The git source \S+ is not yet checked out|current Ruby version is .*|` +
			`env: .ruby.: No such file`)
	missingRubyFile = regexp.MustCompile(`cannot load such file -- ([\w/-]+)`)
	declaredGem     = regexp.MustCompile(`(?m)(?:^\s*gem|_dependency)[ (]+(?:['"]|%q<)([\w-]+)`)
)

// ruby is what Ruby's runners share: Bundler, rake and one probe.
type ruby struct{ defaults }

func rubyTraits(name string, harness ...string) Traits {
	return Traits{
		Name: name, Language: lang.Ruby, Format: testreport.Events,
		Programs:      []string{name, "bundle", "rake", "rails", "ruby"},
		IsHarness:     func(file string) bool { return slices.Contains(append(harness, "Rakefile"), path.Base(file)) },
		IsManifest:    isRubyManifest,
		NotInstalled:  rubyNotInstalled,
		SharesProcess: true,
	}
}

func isRubyManifest(name string) bool {
	return hasAnyPrefix(path.Base(name), "Gemfile", "gems.rb", "gems.locked") || path.Ext(name) == ".gemspec"
}

// rubyFolders returns the projects that have a test file in one of their folders, with each one's test files.
func rubyFolders(files *Files, folder string, isTest func(base string) bool) map[string][]string {
	roots := files.foldersHolding("Gemfile", "gems.rb", "Rakefile", ".rspec")
	for _, name := range files.Select(func(name string) bool { return path.Ext(name) == ".gemspec" }) {
		roots[path.Dir(name)] = true
	}
	found := make(map[string][]string)
	for _, name := range files.Select(func(name string) bool { return path.Ext(name) == ".rb" }) {
		dir, _ := nearest(roots, name)
		own := below(dir, name)
		isData := isFixture(dir) || lang.InFolder(dir+"/", "spec") || lang.AnyFolder(own, isDataFolder)
		if strings.HasPrefix(own, folder+"/") && isTest(path.Base(name)) && !isData {
			found[dir] = append(found[dir], name)
		}
	}
	return found
}

// rubyProjects returns a project for each folder.
func rubyProjects(folders map[string][]string, project func(dir string) Project) []Project {
	var projects []Project
	for _, dir := range slices.Sorted(maps.Keys(folders)) {
		p := project(dir)
		p.Dir = dir
		projects = append(projects, p)
	}
	return projects
}

// gemfileFolder returns the folder of the Gemfile that Bundler finds from dir.
func gemfileFolder(files *Files, dir string) (string, bool) {
	return nearest(files.foldersHolding("Gemfile", "gems.rb"), path.Join(dir, "Gemfile"))
}

// bundled returns a command under Bundler, where the project uses it.
func bundled(files *Files, dir, command string) string {
	if _, found := gemfileFolder(files, dir); found {
		return "bundle exec " + command
	}
	return command
}

// rubyHook reaches every Ruby process, also those that rake and Bundler start.
func rubyHook(r Request, runner string) Hook {
	hook := Hook{
		Environment: `add_to RUBYLIB : "$work/ruby"; add_to RUBYOPT ' ' -rearnedpass_ruby`,
		Keepers:     []string{"ruby", "bundle", "rake", "rspec"},
		Files:       map[string]string{runner + ".selection": selectedNames(r.Selection)},
	}
	for _, name := range []string{"earnedpass_ruby.rb", "earnedpass_rspec.rb", "earnedpass_minitest.rb"} {
		hook.Files["ruby/"+name] = probe(name)
	}
	return hook
}

func (ruby) Install(files *Files, dir string) []Step {
	setup := Step{Uses: "ruby/setup-ruby@v1"}
	home, hasGemfile := gemfileFolder(files, dir)
	// The action reads a version file only in its working directory.
	namesVersion := files.Has(path.Join(home, ".ruby-version")) ||
		strings.Contains("\n"+files.text(home, ".tool-versions"), "\nruby ")
	switch {
	case namesVersion:
	case files.Has(".ruby-version"):
		setup.With = append(setup.With, "ruby-version: '"+strings.TrimSpace(files.Lines(".ruby-version")[0])+"'")
	default:
		setup.With = append(setup.With, "ruby-version: ruby")
	}
	setup.Files = map[string]string{"working-directory": home}
	if hasGemfile {
		setup.With = append(setup.With, "bundler-cache: true")
	} else if len(rubyFolders(files, "spec", isSpecFile)[path.Clean(dir)]) > 0 {
		return []Step{setup, {Run: "gem install rspec"}}
	}
	return []Step{setup}
}

// declaredGems returns the gems that the repository's Gemfiles and gemspecs name.
func declaredGems(files *Files) []string {
	var gems []string
	for _, name := range files.Select(isRubyManifest) {
		for _, declared := range declaredGem.FindAllStringSubmatch(files.text(name), -1) {
			gems = append(gems, declared[1])
		}
	}
	return gems
}

// MissingDependency takes a file for a gem's if a manifest declares that gem, or if it is a runner's own.
func (ruby) MissingDependency(src *Source, cause Fault) string {
	match := missingRubyFile.FindStringSubmatch(cause.Detail)
	if match == nil {
		return ""
	}
	gems := append(declaredGems(src.Files), "minitest", "rspec", "rake")
	plain := strings.NewReplacer("-", "", "_", "", "/", "").Replace
	first, _, _ := strings.Cut(match[1], "/")
	for _, gem := range gems {
		isOwn := src.resolve("lib/"+first+".rb") != "" || len(src.named(gem+".gemspec")) > 0
		if !isOwn && (plain(gem) == plain(first) || plain(gem) == plain(match[1])) {
			return "the gem " + gem
		}
	}
	return ""
}

func (ruby) BaseSelection(_ *Source, onNewCode *Result) (Selection, bool) {
	return allButPassed(onNewCode), true
}
