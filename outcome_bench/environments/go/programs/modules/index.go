package main

import (
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	library     = regexp.MustCompile(`golang-[a-z0-9.+-]+-dev\b`)
	field       = regexp.MustCompile(`(?m)^([\w-]+):(.*(?:\n .*)*)`)
	majorSuffix = regexp.MustCompile(`/v\d+$`)
)

// index is what Debian says of its Go libraries.
type index struct {
	byImportPath map[string][]string
	depends      map[string][]string
	providers    map[string]string
}

func readIndex() index {
	x := index{map[string][]string{}, map[string][]string{}, map[string]string{}}
	for _, source := range paragraphs("Sources") {
		for _, path := range strings.Fields(strings.ReplaceAll(source["Go-Import-Path"], ",", " ")) {
			x.byImportPath[path] = append(x.byImportPath[path], library.FindAllString(source["Binary"], -1)...)
		}
	}
	for _, binary := range paragraphs("Packages") {
		if name := binary["Package"]; library.FindString(name) == name {
			x.depends[name] = library.FindAllString(binary["Depends"], -1)
			for _, alias := range library.FindAllString(binary["Provides"], -1) {
				x.providers[alias] = name
			}
		}
	}
	return x
}

func paragraphs(kind string) (found []map[string]string) {
	lists := must(filepath.Glob("/opt/go/apt/lists/*_" + kind + "*"))
	text := must(run("/usr/lib/apt/apt-helper", append([]string{"cat-file"}, lists...)...))
	for _, paragraph := range strings.Split(text, "\n\n") {
		if strings.Contains(paragraph, "golang-") {
			fields := map[string]string{}
			for _, match := range field.FindAllStringSubmatch(paragraph, -1) {
				fields[match[1]] = strings.TrimSpace(match[2])
			}
			found = append(found, fields)
		}
	}
	return found
}

// add puts the packages that hold an import path in `wanted`, with all that they depend on.
func (x index) add(importPath string, wanted map[string]bool) {
	for prefix := importPath; prefix != "." && prefix != "/"; prefix = path.Dir(prefix) {
		found := false
		for _, name := range append(x.byImportPath[prefix], usualName(prefix)) {
			found = x.follow(name, wanted) || found
		}
		if found {
			return
		}
	}
}

func (x index) follow(name string, wanted map[string]bool) bool {
	if _, isReal := x.depends[name]; !isReal {
		name = x.providers[name]
	}
	if name != "" && !wanted[name] {
		wanted[name] = true
		for _, other := range x.depends[name] {
			x.follow(other, wanted)
		}
	}
	return name != ""
}

// usualName is for the packages that state no import path.
func usualName(importPath string) string {
	host, rest, _ := strings.Cut(strings.ToLower(importPath), "/")
	host, _, _ = strings.Cut(host, ".")
	return "golang-" + host + "-" + strings.NewReplacer("/", "-", "_", "-").Replace(rest) + "-dev"
}
