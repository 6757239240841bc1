package main

import (
	"bufio"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// With -test.v=test2json, this byte starts each line that the testing package writes itself.
const frame = "\x16"

var (
	progress = regexp.MustCompile(`^(?:=== (RUN|PAUSE|CONT|NAME) *(\S*)|\s*--- (PASS|FAIL|SKIP): (\S+) .*|(PASS|FAIL))$`)
	outcomes = map[string]string{"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
)

// program is one package's tests. A crash or a hang ends it, so it may be started several times.
type program struct {
	job
	file, folder string
	done         map[string]bool // Tests at the top level that are reported.
}

// round is one start of a program.
type round struct {
	*program
	running   map[string]bool // False while it waits for its turn.
	results   map[string]map[string]string
	output    map[string]*excerpt
	witnessed map[string]bool
	current   string
	held      string // A test that has just failed. If it panicked, the cause is still to come.
	finished  bool
}

func (j job) runProgram(file string) {
	p := &program{j, file, must(os.Getwd()), map[string]bool{}}
	for alone := false; ; {
		r := round{
			program: p, running: map[string]bool{}, results: map[string]map[string]string{},
			output: map[string]*excerpt{}, witnessed: map[string]bool{},
		}
		before := len(p.done)
		hung, err := r.run(alone)
		suspects := r.suspects()
		ending := fmt.Sprintf("The test program ended early (%v).", err)
		if hung {
			ending = fmt.Sprintf("It did not end within %v.", j.Patience)
		} else if err == nil {
			ending = "The test program ended early (exit status 0)."
		}
		switch {
		case r.held != "" && !hung:
			r.release()
		case len(suspects) > 1 && !hung && !alone:
			alone = true
			continue
		case len(suspects) > 0:
			r.release()
			r.blame(suspects, ending)
		case len(p.done) == 0 && err != nil:
			j.report(entry{File: j.relative(p.folder), Outcome: "failed", Message: r.message("") + "\n" + ending})
			fmt.Println(r.message(""))
		default:
			r.release()
		}
		if r.finished || len(p.done) == before {
			return
		}
	}
}

func (r *round) run(alone bool) (bool, error) {
	command := exec.Command(r.file, "-test.v=test2json", "-test.paniconexit0")
	if len(r.done) > 0 {
		names := strings.Join(slices.Collect(maps.Keys(r.done)), "|")
		command.Args = append(command.Args, "-test.skip=^("+names+")$")
	}
	if alone {
		command.Args = append(command.Args, "-test.parallel=1")
	}
	reader, writer, err := os.Pipe()
	check(err)
	defer reader.Close()
	command.Stdout, command.Stderr = writer, writer
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	check(command.Start())
	writer.Close()

	var hung atomic.Bool
	kill := func() { syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	watch := time.AfterFunc(r.Patience, func() { hung.Store(true); kill() })
	defer watch.Stop()
	ended := make(chan error)
	go func() {
		err := command.Wait()
		kill()
		reader.SetReadDeadline(time.Now().Add(2 * time.Second)) // A daemon may hold the pipe.
		ended <- err
	}()
	for lines := bufio.NewReaderSize(reader, 1<<16); ; {
		line, _, err := lines.ReadLine()
		if err != nil {
			break
		}
		if r.read(string(line)) {
			watch.Reset(r.Patience)
		}
	}
	err = <-ended
	return hung.Load(), err
}

// read takes a line of output, and says whether a test began or ended.
func (r *round) read(line string) bool {
	text, framed, isFramed := strings.Cut(line, frame)
	if at := strings.Index(text, witnessMark); at >= 0 {
		r.witnessed[strings.TrimRight(text[at:], " \x0e\x0f")] = true
	} else if text != "" || !isFramed {
		r.said(r.current).add(text)
	}
	match := progress.FindStringSubmatch(framed)
	if match == nil {
		return false
	}
	verb, name := match[1]+match[3], match[2]+match[4]
	if verb == "NAME" {
		if name != "" || r.held == "" {
			r.current = name
		}
		return false
	}
	r.release()
	r.current = name
	switch verb {
	case "":
		r.finished = len(r.running) == 0
	case "RUN", "CONT", "PAUSE":
		r.running[name], r.finished = verb != "PAUSE", false
	default:
		r.end(name, outcomes[verb])
	}
	return true
}

func (r *round) end(name, outcome string) {
	delete(r.running, name)
	top, _, _ := strings.Cut(name, "/")
	if r.results[top] == nil {
		r.results[top] = map[string]string{}
	}
	if r.results[top][name] != "failed" {
		r.results[top][name] = outcome
	}
	if name == top {
		if r.held = top; outcome != "failed" {
			r.release()
		}
	}
}

// release reports the held test, with its subtests.
func (r *round) release() {
	top := r.held
	test, isDeclared := r.Tests[r.folder][top]
	if r.held = ""; !isDeclared {
		return
	}
	r.done[top] = true
	results, prefix := r.results[top], strings.TrimPrefix(r.relative(r.folder)+"::", ".::")
	if results[top] == "passed" && !r.witnessed[test.Witness] {
		results[top] = "failed"
		r.said(top).add("It was said to pass, but did not run to its end.")
	}
	for _, name := range slices.Sorted(maps.Keys(results)) {
		e := entry{Test: prefix + name, File: r.relative(test.File), Outcome: results[name]}
		if e.Outcome == "failed" {
			e.Message = r.message(name)
			fmt.Println("FAIL", e.Test)
		}
		r.report(e)
	}
}

// suspects are the tests at the top level that were at work when the program ended.
func (r *round) suspects() (found []string) {
	for name, atWork := range r.running {
		if atWork && !strings.Contains(name, "/") {
			found = append(found, name)
		}
	}
	return found
}

func (r *round) blame(suspects []string, ending string) {
	for _, top := range suspects {
		for name, atWork := range r.running {
			if atWork && strings.HasPrefix(name, top+"/") {
				r.said(name).add(ending)
				r.end(name, "failed")
			}
		}
		r.said(top).add(ending)
		r.end(top, "failed")
		r.release()
	}
}

func (r *round) said(name string) *excerpt {
	if r.output[name] == nil {
		r.output[name] = &excerpt{}
	}
	return r.output[name]
}

func (r *round) message(name string) string { return r.said(name).words(r.Root) }
