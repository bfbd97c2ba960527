package folder

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// secretNames are kept from guests wherever they stand in a path, with all below them.
// The manual has the same list, and a test compares the two.
var secretNames = strings.Fields(`
	.git .hg .svn .jj
	.env .env.* *.env .envrc
	*.pem *.key *.p12 *.pfx *.jks *.keystore *.kdbx *.ppk id_rsa* id_dsa* id_ecdsa* id_ed25519*
	.ssh .gnupg .aws .azure .kube
	.netrc _netrc .npmrc .pypirc .pgpass .htpasswd .dockercfg .git-credentials .gitconfig
	credentials.json .credentials.json secrets.json secrets.yaml secrets.yml secrets.toml
	*.tfstate *.tfstate.* *.tfvars`)

// templates are made to be passed around.
var templates = []string{".env.example", ".env.sample", ".env.template"}

func isSecret(name string) bool {
	name = strings.TrimRight(PlainName(name), "~") // An editor's backup is as secret.
	return !slices.Contains(templates, name) && slices.ContainsFunc(secretNames, func(pattern string) bool {
		matches, _ := path.Match(pattern, name)
		return matches
	})
}

// PlainName is a name in lower case, without what some disk ignores: the invisible
// characters of HFS+, and the trailing dots and spaces of Windows.
func PlainName(name string) string {
	return strings.TrimRight(strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, name), ". ")
}
