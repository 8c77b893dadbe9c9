package lang

import "strings"

// Failing returns a replacement for a file that fails as soon as it is run or loaded.
// In a scripting language it is valid code, so that a mere check of the syntax still passes.
// In any other it is empty, so that whatever uses the file no longer builds.
func Failing(name, text string) string {
	shebang := ""
	if strings.HasPrefix(text, "#!") {
		shebang, _, _ = strings.Cut(text, "\n")
		shebang += "\n"
	}
	return shebang + map[Language]string{
		JavaScript: "throw new Error(\"broken on purpose\");\n",
		PHP:        "<?php exit(1);\n",
		Python:     "raise SystemExit(1)\n",
		Ruby:       "exit 1\n",
		Shell:      "exit 1\n",
	}[OfText(name, text)]
}
