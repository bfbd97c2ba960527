package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/server"
	"github.com/agentteam/agentteam/server/auth"
)

// signInFlags say how people sign in to a server. None takes the client secret itself,
// because every user of a host can read a process's arguments.
type signInFlags struct {
	provider   auth.ProviderConfig
	secretFile string
	port       uint16
}

func (f *signInFlags) add(cmd *cobra.Command, config *server.Config) {
	flags := cmd.Flags()
	flags.DurationVar(&config.LoginMaxAge, "login-max-age", auth.DefaultLoginMaxAge, "how long a login lasts, however much it is used")
	flags.StringVar(&f.provider.Issuer, "oidc-issuer", "", "`URL` of an OIDC provider at which invited people may sign in")
	flags.StringVar(&f.provider.ClientID, "oidc-client-id", "", "this server's `ID` at the provider")
	flags.StringVar(&f.secretFile, "oidc-client-secret-file", "", "`FILE` with the client secret (default $AGENTTEAM_OIDC_CLIENT_SECRET)")
	flags.StringVar(&f.provider.Name, "oidc-name", "", "the provider's `NAME` on the sign-in page (default its host)")
	flags.Uint16Var(&f.port, "oidc-loopback-port", 0, "`PORT` on which clients wait for the provider's redirect, if it does not allow any")
}

func (f *signInFlags) apply(cmd *cobra.Command, config *server.Config) (err error) {
	if config.LoginMaxAge < time.Minute {
		return errors.New("--login-max-age must be a minute or more, such as 12h or 720h")
	}
	if *f == (signInFlags{}) {
		return nil
	}
	if !cmd.Flags().Changed("oidc-issuer") {
		return errors.New("the --oidc-* flags need --oidc-issuer")
	}
	secret := []byte(os.Getenv("AGENTTEAM_OIDC_CLIENT_SECRET"))
	if f.secretFile != "" {
		if secret, err = os.ReadFile(f.secretFile); err != nil {
			return fmt.Errorf("read the OIDC client secret: %w", err)
		}
	}
	f.provider.ClientSecret, f.provider.LoopbackPort = strings.Trim(string(secret), "\ufeff \t\r\n"), int(f.port)
	if f.secretFile != "" && (f.provider.ClientSecret == "" || strings.ContainsAny(f.provider.ClientSecret, "\x00\n")) {
		return fmt.Errorf("%s must hold the client secret alone, on one line, in UTF-8", f.secretFile)
	}
	config.OIDC = &f.provider
	f.provider.Roots, err = profile.Roots("")
	return err
}
