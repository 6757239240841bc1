package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Which packages the project imports changes from commit to commit, so the image cannot know.
// Of a larger module, those nearest to its root are compiled.
const packagesOfAModule = 80

var notForImport = regexp.MustCompile(`^([._].*|internal|testdata|vendor|cmd|examples?|tests?)$`)

// warm compiles dependencies into the build cache. What fails here fails again where it matters.
func warm(folders map[string]string) {
	query := []string{"list", "-e", "-f", `{{if not (or .Incomplete (eq .Name "main"))}}{{.ImportPath}}{{end}}`}
	for path, folder := range folders {
		query = append(query, packages(path, folder)...)
	}
	listed, _ := run("go", query...)
	if sound := strings.Fields(listed); len(sound) > 0 {
		run("go", append([]string{"build"}, sound...)...)
	}
}

func packages(path, folder string) (found []string) {
	for queue := []string{""}; len(queue) > 0 && len(found) < packagesOfAModule; queue = queue[1:] {
		entries, _ := os.ReadDir(folder + queue[0])
		hasCode := false
		for _, entry := range entries {
			hasCode = hasCode || filepath.Ext(entry.Name()) == ".go"
			if entry.IsDir() && !notForImport.MatchString(entry.Name()) {
				queue = append(queue, queue[0]+"/"+entry.Name())
			}
		}
		if hasCode {
			found = append(found, path+queue[0])
		}
	}
	return found
}
