// Command release holds the private key's two jobs in "make release".
package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/agentteam/agentteam/internal/release"
)

const usage = `usage:
  release key  KEYFILE ADDRESS               prints the public key that goes into builds
  release sign KEYFILE ADDRESS DIR VERSION   writes the manifest, the index and the installer
ADDRESS may be empty`

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 0 || len(args) != map[string]int{"key": 3, "sign": 5}[args[0]] {
		return errors.New(usage)
	}
	address := args[2]
	if err := release.CheckAddress(address); err != nil && address != "" {
		return err
	}
	private, err := os.ReadFile(args[1])
	if err != nil {
		return err
	}
	publisher, err := release.NewPublisher(private)
	if err != nil {
		return fmt.Errorf("%s: %w", args[1], err)
	}
	if args[0] == "sign" {
		return publisher.Publish(args[3], args[4], address, time.Now())
	}
	fmt.Println(publisher.Key)
	return nil
}
