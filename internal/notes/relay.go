package notes

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"
)

// Relay lets a person's git reach a server through our HTTP client, and so with our trust
// and login. Git talks on in and out as it does over SSH, where the other side keeps
// state; a server gets each request whole. advertisement is the server's for that service.
func Relay(ctx context.Context, server Exchange, service string, advertisement, in io.Reader, out io.Writer) error {
	// The first section only names the service.
	for range 2 {
		if _, err := readPacket(advertisement); err != nil {
			return err
		}
	}
	if _, err := io.Copy(out, advertisement); err != nil {
		return err
	}
	orders := bufio.NewReader(in)
	if first, err := orders.Peek(len(sectionEnd)); err != nil || string(first) == sectionEnd {
		return nil // Git is up to date.
	}
	var request io.Reader = orders
	if service == UploadPack {
		wish, err := gatherFetch(orders, out)
		if err != nil {
			return err
		}
		request = strings.NewReader(wish)
	}
	answer, err := server(ctx, service, request)
	if err != nil {
		return err
	}
	defer answer.Close()
	_, err = io.Copy(out, answer)
	return err
}

// maxHaves is how many of git's newest commits a server is told of.
const maxHaves = 10_000

// gatherFetch answers each batch of commits that git has with "not yet", until it is done.
func gatherFetch(orders io.Reader, out io.Writer) (string, error) {
	var request strings.Builder
	for wanting, haves := true, 0; ; {
		line, err := readPacket(orders)
		switch {
		case err != nil:
		case line == "done":
			return request.String() + packet("done"), nil
		case strings.HasPrefix(line, "deepen"):
			err = errors.New("a clone made this way has all of the history: leave out the depth")
		case line == "" && wanting:
			wanting = false
			request.WriteString(sectionEnd)
		case line == "":
			_, err = io.WriteString(out, packet("NAK"))
		case haves < maxHaves:
			haves++
			request.WriteString(packet("%s", line))
		}
		if err != nil {
			return "", err
		}
	}
}
