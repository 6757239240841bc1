// Command modules puts a project's dependencies in an image, and compiles them.
//
// It reads plan.json and the project's manifests from /opt/go/project. It sees none of its code.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const (
	project  = "/opt/go/project"
	checkout = "/repo"
	patience = 15 * time.Minute
)

// plan is described by the class of that name in environment.py.
type plan struct {
	Folder, Language      string
	Direct, Required, Own []string
	Local                 []string
	Pin, Tidy             bool
}

func main() {
	log.SetFlags(0)
	var p plan
	check(json.Unmarshal(must(os.ReadFile(project+"/plan.json")), &p))
	os.Setenv("GOCACHE", "/opt/go/cache")
	check(os.CopyFS(checkout, os.DirFS(project+"/files")))
	check(os.Chdir(filepath.Join(checkout, p.Folder)))
	if why := download(p); why == nil {
		warm(downloaded(p))
	} else {
		warm(fromDebian(p, why))
	}
	for _, entry := range must(os.ReadDir(checkout)) {
		check(os.RemoveAll(filepath.Join(checkout, entry.Name())))
	}
}

// download is the ordinary way. The user's settings come before Go's own.
func download(p plan) error {
	for _, line := range strings.Split(string(must(os.ReadFile("/opt/go/online.env"))), "\n") {
		name, value, _ := strings.Cut(line, "=")
		if (name == "GOPROXY" || name == "GOSUMDB") && os.Getenv(name) == "" {
			os.Setenv(name, value)
		}
	}
	defer os.Setenv("GOPROXY", "off")
	step := []string{"mod", "download"}
	if p.Tidy {
		write("imports.go", "package p\nimport _ \""+strings.Join(p.Direct, "\"\nimport _ \"")+"\"\n")
		step = []string{"mod", "tidy"}
	}
	if _, err := run("go", step...); err != nil {
		return err
	}
	if p.Pin {
		run("go", "list", "-mod=mod", "-m", "all") // Completes an untidy go.mod and go.sum.
		for _, name := range []string{"go.mod", "go.sum"} {
			text, _ := os.ReadFile(name)
			write(project+"/"+name, string(text))
		}
		set("GOFLAGS", "-vet=off -modfile="+project+"/go.mod")
	}
	return nil
}

// downloaded gives the folder of each direct dependency.
func downloaded(p plan) map[string]string {
	query := []string{"list", "-e", "-m", "-f", "{{.Path}} {{.Dir}}"}
	if p.Tidy {
		query = []string{"list", "-e", "-f", "{{.ImportPath}} {{.Dir}}"}
	}
	listed, _ := run("go", append(query, p.Direct...)...)
	folders := map[string]string{}
	for _, line := range strings.Split(listed, "\n") {
		if path, folder, _ := strings.Cut(line, " "); folder != "" {
			folders[path] = folder
		}
	}
	return folders
}

// set changes a setting of every later go command.
func set(name, value string) {
	const file = "/opt/go/root/go.env"
	lines := []string{name + "=" + value}
	for _, line := range strings.Split(string(must(os.ReadFile(file))), "\n") {
		if !strings.HasPrefix(line, name+"=") {
			lines = append(lines, line)
		}
	}
	write(file, strings.Join(lines, "\n"))
}

func run(program string, arguments ...string) (string, error) {
	limit, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var said strings.Builder
	command := exec.CommandContext(limit, program, arguments...)
	command.Stderr, command.WaitDelay = &said, time.Second
	output, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", program, err, strings.TrimSpace(said.String()))
	}
	return string(output), err
}

func write(file, text string) {
	check(os.MkdirAll(filepath.Dir(file), 0o755))
	check(os.WriteFile(file, []byte(text), 0o644))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
