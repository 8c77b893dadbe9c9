package change

import "path"

// followLinks notes where the links lead. It leaves out those that the change
// adds or edits, with which it could pass one file off as another.
func (c *Change) followLinks() {
	c.linksTo = map[string][]string{}
	for _, link := range c.links {
		if target, inside := c.HeadFiles.Resolve(link); inside && !c.Changed(link) {
			c.linksTo[target] = append(c.linksTo[target], link)
		}
	}
}

// Names returns a file's path, and each other path that leads to it through a link.
func (c *Change) Names(name string) []string {
	names := []string{name}
	for at := name; at != "." && len(c.linksTo) > 0; at = path.Dir(at) {
		for _, link := range c.linksTo[at] {
			names = append(names, link+name[len(at):])
		}
	}
	return names
}
