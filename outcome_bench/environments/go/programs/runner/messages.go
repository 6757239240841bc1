package main

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	keptLines   = 200
	shownFrames = 3
)

var (
	noise      = regexp.MustCompile(`\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f]| \[recovered.*\]$`)
	logged     = regexp.MustCompile(`^ {4}(\S+\.go):(\d+): `)
	crash      = regexp.MustCompile(`^(panic|fatal error): `)
	stackFrame = regexp.MustCompile(`^\t(/.*\.go):(\d+)`)
	diagnostic = regexp.MustCompile(`(?m)^(\S+\.go):\d+`)
)

// excerpt is what a test printed: the start of it, of its first complaint, and of a crash.
type excerpt struct{ printed, logged, crash []string }

func (e *excerpt) add(line string) {
	part := &e.printed
	line = noise.ReplaceAllString(line[:min(len(line), 2000)], "")
	if e.crash != nil || crash.MatchString(line) {
		part = &e.crash
	} else if e.logged != nil || logged.MatchString(line) {
		part = &e.logged
	}
	if len(*part) < keptLines {
		*part = append(*part, line)
	}
}

// words leaves out what a test printed if it also complained, and all but the top of a stack.
func (e *excerpt) words(root string) string {
	var lines []string
	if e.logged == nil && e.crash == nil {
		lines = e.printed
	}
	for _, line := range e.logged {
		lines = append(lines, strings.TrimPrefix(line, "    "))
	}
	if e.logged != nil {
		place := logged.FindStringSubmatch(e.logged[0])
		lines = append(lines, quote(place[1], place[2])...)
	}
	inStack, frames := false, 0
	for _, line := range e.crash {
		inStack = inStack || line == "" || strings.HasPrefix(line, "[signal ") || strings.HasPrefix(line, "\tpanic: ")
		place := stackFrame.FindStringSubmatch(line)
		if !inStack {
			lines = append(lines, line)
		} else if place != nil && strings.HasPrefix(place[1], root+"/") {
			if strings.HasSuffix(place[1], "_test.go") {
				lines = append(lines, quote(place[1], place[2])...)
				break
			}
			if frames++; frames <= shownFrames {
				lines = append(lines, "at "+place[1]+":"+place[2])
			}
		}
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// quote gives a line of a test. Of a call such as t.Error, the condition above it says more.
func quote(file, number string) []string {
	text, _ := os.ReadFile(file)
	lines := strings.Split(string(text), "\n")
	at, _ := strconv.Atoi(number)
	if at < 2 || at > len(lines) || !strings.HasSuffix(file, "_test.go") {
		return nil
	}
	line := strings.TrimSpace(lines[at-1])
	if above := strings.TrimSpace(lines[at-2]); strings.HasPrefix(above, "if ") && strings.HasSuffix(above, "{") {
		line = above + " " + line + " }"
	}
	return []string{"at " + file + ":" + number + ": " + line}
}

// compilerWords gives the first file that a failed build names, and what was said.
func compilerWords(said, scratch string) (file, message string) {
	here := must(os.Getwd())
	copies := regexp.MustCompile(`(\.\./)*/?` + regexp.QuoteMeta(scratch[1:]+here+"/"))
	lines := strings.Split(copies.ReplaceAllString(said, ""), "\n")
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "# ") })
	for at, line := range lines {
		lines[at] = strings.TrimPrefix(line, "./")
	}
	message = strings.TrimSpace(strings.Join(lines, "\n"))
	if match := diagnostic.FindStringSubmatch(message); match != nil {
		file = match[1]
	}
	return file, message
}
