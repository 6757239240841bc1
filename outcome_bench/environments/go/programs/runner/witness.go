package main

import (
	"crypto/rand"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Results come on the output that the code under test can write to as well. So each test is
// compiled with one more statement, which prints a random word once it has ended without failing.
const witnessMark = "witness:"

var testName = regexp.MustCompile(`^(Test|Fuzz|Example)(\P{Ll}|$)`)

type declared struct{ File, Witness string }

// witnessAll finds the tests of packages, and adds the changed copies of their files to `overlay`.
func witnessAll(packages []string, scratch string, overlay map[string]string) map[string]map[string]declared {
	tests := map[string]map[string]declared{}
	for _, pattern := range packages {
		top, deep := strings.CutSuffix(pattern, "/...")
		top = must(filepath.Abs(top))
		filepath.WalkDir(top, func(file string, entry fs.DirEntry, err error) error {
			if err != nil || file == top {
				return nil
			}
			folder, name := filepath.Dir(file), entry.Name()
			if entry.IsDir() && (!deep || name == "vendor" || name == "testdata" || name[0] == '.') {
				return fs.SkipDir
			}
			if !strings.HasSuffix(name, "_test.go") {
				return nil
			}
			if tests[folder] == nil {
				tests[folder] = map[string]declared{}
			}
			if text := witness(file, tests[folder]); text != nil {
				overlay[file] = filepath.Join(scratch, file)
				check(os.MkdirAll(filepath.Dir(overlay[file]), 0o755))
				check(os.WriteFile(overlay[file], text, 0o644))
			}
			return nil
		})
	}
	return tests
}

// witness keeps every line at its number. It leaves a file that does not parse to the compiler.
func witness(file string, tests map[string]declared) []byte {
	text, _ := os.ReadFile(file)
	tree, err := parser.ParseFile(token.NewFileSet(), file, text, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	insert := func(at token.Pos, words string) { text = slices.Insert(text, int(at-tree.FileStart), []byte(words)...) }
	isBuilt, _ := build.Default.MatchFile(filepath.Split(file))
	hasExample := false
	for _, declaration := range slices.Backward(tree.Decls) {
		f, ok := declaration.(*ast.FuncDecl)
		if !ok || f.Recv != nil || f.Body == nil || f.Name.Name == "TestMain" || !testName.MatchString(f.Name.Name) {
			continue
		}
		known, isKnown := tests[f.Name.Name] // Files for other systems may have the same names.
		if !isKnown {
			known.Witness = witnessMark + rand.Text()
		}
		if !isKnown || isBuilt {
			known.File = file
		}
		tests[f.Name.Name] = known
		if parameters := f.Type.Params.List; len(parameters) == 0 {
			insert(f.Body.Lbrace+1, fmt.Sprintf(`defer witness_.Write(2, []byte("%s\n"));`, known.Witness))
			hasExample = true
		} else if names := parameters[0].Names; len(names) == 0 {
			insert(f.Body.Lbrace+1, onSuccess("_t", known.Witness))
			insert(parameters[0].Pos(), "_t ")
		} else if names[0].Name == "_" {
			insert(f.Body.Lbrace+1, onSuccess("_t", known.Witness))
			insert(names[0].End(), "t")
		} else {
			insert(f.Body.Lbrace+1, onSuccess(names[0].Name, known.Witness))
		}
	}
	if hasExample {
		insert(tree.Name.End(), `; import witness_ "syscall"`)
	}
	return text
}

func onSuccess(t, word string) string {
	return fmt.Sprintf(`{ t := %s; t.Cleanup(func() { if !t.Failed() { t.Log(%q) } }) };`, t, word)
}
