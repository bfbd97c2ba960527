//go:build !linux

package line

import (
	"errors"
	"os"
)

func newNamespace() (*os.File, error) { return nil, errors.ErrUnsupported }

func inNamespace(*os.File, func() error) error { return ErrUnavailable }

func (*relay) start(_, _ *Host) error { return ErrUnavailable }
