// Command crossvet is "go vet" for another GOOS. It works from source, and so takes seconds
// where "go vet" first compiles every dependency for that system.
package main

import (
	"golang.org/x/tools/go/analysis/multichecker"
	"golang.org/x/tools/go/analysis/suite/vet"
)

func main() { multichecker.Main(vet.Suite...) }
