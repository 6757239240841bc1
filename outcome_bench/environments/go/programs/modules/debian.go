package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

const (
	debian  = "/opt/go/debian"
	sources = debian + "/usr/share/gocode/src/"
)

var (
	moduleLine = regexp.MustCompile(`(?m)^module\s+"?([^\s"]+)`)
	// Modules that Debian has under an earlier name.
	formerly = map[string]string{
		"go.yaml.in/yaml/v2": "gopkg.in/yaml.v2",
		"go.yaml.in/yaml/v3": "gopkg.in/yaml.v3",
	}
)

// fromDebian stands in for a module proxy, and gives the folder of each direct dependency.
func fromDebian(p plan, why error) map[string]string {
	unpack(p.Direct)
	flatten()
	for name, old := range formerly {
		link(name, sources+old)
	}
	for _, own := range p.Own { // Some library may depend on a later release of the project.
		for _, path := range []string{own, majorSuffix.ReplaceAllString(own, "")} {
			if real, err := filepath.EvalSymlinks(sources + path); err == nil {
				check(os.RemoveAll(real))
			}
		}
	}
	writeWorkspace(p)

	folders, note := map[string]string{}, ""
	for _, path := range p.Direct {
		if _, err := os.Stat(sources + path); err == nil {
			folders[path] = sources + path
		} else {
			note += " Debian has no " + path + "."
		}
	}
	// Not the proxy's address, which may hold a password.
	cause := regexp.MustCompile(`\w+://\S+`).ReplaceAllString(why.Error(), "…")
	cause = cause[strings.LastIndex(cause, "\n")+1:]
	write("/opt/go/note", fmt.Sprintf("Modules are Debian's, as the download failed (%s).%s\n", cause, note))
	return folders
}

func unpack(importPaths []string) {
	must(run("/opt/go/debian.sh", "update"))
	x, wanted := readIndex(), map[string]bool{}
	for _, path := range importPaths {
		x.add(cmp.Or(formerly[path], path), wanted)
	}
	check(os.MkdirAll(sources, 0o755))
	if len(wanted) > 0 {
		must(run("/opt/go/debian.sh", append([]string{"download"}, slices.Sorted(maps.Keys(wanted))...)...))
	}
	for _, archive := range must(filepath.Glob("./*.deb")) {
		must(run("dpkg-deb", "--extract", archive, debian))
		check(os.Remove(archive))
	}
	check(os.RemoveAll(debian + "/usr/share/doc"))
}

// flatten removes the borders between modules, so that a package is found by its path alone.
func flatten() {
	declared := map[string]string{}
	check(filepath.WalkDir(sources, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if target, _ := os.Readlink(file); filepath.IsAbs(target) {
			check(os.Remove(file))
			return os.Symlink(debian+target, file)
		}
		if entry.Name() != "go.mod" || entry.IsDir() {
			return nil
		}
		text, _ := os.ReadFile(file)
		if match := moduleLine.FindSubmatch(text); match != nil && !strings.Contains(file, "/testdata/") {
			declared[string(match[1])] = filepath.Dir(file)
		}
		return os.Remove(file)
	}))
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		link(name, declared[name])
	}
}

// link gives a folder another import path, unless that is taken.
func link(importPath, folder string) {
	if _, err := os.Stat(folder); err == nil && filepath.IsLocal(importPath) {
		os.MkdirAll(filepath.Dir(sources+importPath), 0o755)
		os.Symlink(folder, sources+importPath)
	}
}

// writeWorkspace leaves the checkout as it is. Each host's folder, such as github.com, becomes one
// module, and each module that the project requires becomes an empty one.
func writeWorkspace(p plan) {
	version := regexp.MustCompile(`[\d.]+`).FindString(runtime.Version())
	work := fmt.Sprintf("go %s\ngodebug default=go%s\n", version, p.Language)
	for _, folder := range p.Local {
		work += fmt.Sprintf("use %q\n", filepath.Join(checkout, folder))
	}
	for _, host := range must(os.ReadDir(sources)) {
		if host.IsDir() && strings.Contains(host.Name(), ".") {
			write(sources+host.Name()+"/go.mod", fmt.Sprintf("module %s\ngo %s\n", host.Name(), version))
			work += fmt.Sprintf("use %q\n", sources+host.Name())
		}
	}
	for number, module := range p.Required {
		path, required, _ := strings.Cut(module, " ")
		empty := fmt.Sprintf("%s/empty/%d", debian, number)
		write(empty+"/go.mod", fmt.Sprintf("module %q\ngo 1.17\n", path))
		work += fmt.Sprintf("replace %q %s => %s\n", path, required, empty)
	}
	write(debian+"/go.work", work)
	set("GOWORK", debian+"/go.work")
}
