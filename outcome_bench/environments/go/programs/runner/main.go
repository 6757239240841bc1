// Command runner runs `go test` on packages, and reports each test as a line of JSON:
//
//	runner REPORT SECONDS ROOT PACKAGE...
//
// `go test` builds the test programs, and hands each back to this command to run.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const handBack = "-program"

// job is what the first process tells those that `go test` starts.
type job struct {
	Root, Report, Folder string
	Patience             time.Duration
	Tests                map[string]map[string]declared // By folder and name.
}

type entry struct {
	Test    string `json:"test,omitempty"`
	File    string `json:"file"`
	Outcome string `json:"outcome"`
	Message string `json:"message,omitempty"`
}

func main() {
	if os.Args[1] == handBack {
		var j job
		check(json.Unmarshal(must(os.ReadFile(os.Args[2])), &j))
		j.runProgram(os.Args[3])
		return
	}
	j := job{Report: os.Args[1], Root: os.Args[3], Folder: must(os.MkdirTemp("", ""))}
	j.Patience = time.Duration(must(strconv.Atoi(os.Args[2]))) * time.Second
	j.test(os.Args[4:])
	// Whatever else wrote to the report is forgotten.
	os.RemoveAll(j.Report)
	os.Rename(j.Folder+"/report", j.Report)
}

func (j job) test(packages []string) {
	overlay := map[string]string{}
	j.Tests = witnessAll(packages, j.Folder, overlay)
	save(j.Folder+"/overlay", map[string]any{"Replace": overlay})
	save(j.Folder+"/job", j)
	self := fmt.Sprintf("%s %s %s/job", must(os.Executable()), handBack, j.Folder)
	flags := []string{"test", "-json", "-vet=off", "-count=1", "-timeout=0", "-gcflags=-e", "-exec", self}
	command := exec.Command("go", append(append(flags, "-overlay", j.Folder+"/overlay"), packages...)...)
	var complaints strings.Builder
	command.Stderr = &complaints
	events := json.NewDecoder(must(command.StdoutPipe()))
	check(command.Start())

	said, broke := map[string]string{}, false
	for {
		var event struct{ Action, ImportPath, Output string }
		if events.Decode(&event) != nil {
			break
		}
		switch event.Action {
		case "build-output":
			said[event.ImportPath] += event.Output
		case "build-fail":
			j.reportBuild(said[event.ImportPath])
			broke = true
		case "output":
			fmt.Print(event.Output)
		}
	}
	if command.Wait() != nil && !broke && complaints.Len() > 0 {
		j.reportBuild(complaints.String())
	}
	if note, err := os.ReadFile("/opt/go/note"); err == nil {
		fmt.Print(string(note))
	}
}

func (j job) reportBuild(said string) {
	fmt.Print(said)
	file, message := compilerWords(said, j.Folder)
	if file != "" {
		file = j.relative(must(filepath.Abs(file)))
	}
	j.report(entry{File: file, Outcome: "failed", Message: message})
}

func (j job) report(e entry) {
	e.Message = strings.ReplaceAll(e.Message, j.Root+"/", "")
	line := append(must(json.Marshal(e)), '\n')
	for _, name := range []string{j.Folder + "/report", j.Report} {
		if file, err := os.OpenFile(name, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644); err == nil {
			file.Write(line)
			file.Close()
		}
	}
}

func (j job) relative(path string) string { return must(filepath.Rel(j.Root, path)) }

func save(file string, value any) { check(os.WriteFile(file, must(json.Marshal(value)), 0o644)) }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
