# packaging/release.sh runs this, and signs what it builds.
version: 2
project_name: agentteam
dist: dist/build

snapshot:
  version_template: "{{ .Env.RELEASE_VERSION }}"

builds:
  - main: ./cmd/agentteam
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    tags: [grpcnotrace] # The Makefile says why.
    ldflags:
      - -s -w -X main.version={{ .Version }}
      - -X main.releaseKey={{ .Env.RELEASE_PUBLIC_KEY }}
      - -X main.releaseAddress={{ .Env.RELEASE_URL }}
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - name_template: &name "agentteam_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    wrap_in_directory: agentteam
    formats: [tar.gz]
    format_overrides:
      - { goos: windows, formats: [zip] }
    builds_info: &root { owner: root, group: root }
    # An update writes these over the installation, so none has a name that a neighbour may have.
    files:
      - { src: ".tools/opencode/{{ .Os }}_{{ .Arch }}/*", dst: runtimes/opencode, strip_parent: true, info: *root }
      - { src: "dist/manual", dst: agentteam-manual, info: *root }

nfpms:
  - formats: [deb]
    file_name_template: *name
    maintainer: "{{ .Env.RELEASE_MAINTAINER }}"
    section: devel
    priority: optional
    description: |-
      Reach the coding agents and folders of your desktops from anywhere
      The server, the desktop daemon and the command line, in one program.
    dependencies: [ca-certificates, git, passwd]
    bindir: /usr/lib/agentteam
    contents:
      - { src: /usr/lib/agentteam/agentteam, dst: /usr/bin/agentteam, type: symlink }
      - { src: ".tools/opencode/linux_{{ .Arch }}", dst: /usr/lib/agentteam/runtimes/opencode, type: tree }
      - { src: packaging/deb/how-to-update.txt, dst: /usr/lib/agentteam/how-to-update.txt }
      - { src: packaging/deb/agentteam-server.service, dst: /usr/lib/systemd/system/agentteam-server.service }
      - { src: packaging/deb/default, dst: /etc/default/agentteam-server, type: config, file_info: { mode: 0600 } }
      - { src: dist/manual, dst: /usr/share/doc/agentteam, type: tree }
    scripts:
      postinstall: packaging/deb/postinst
      preremove: packaging/deb/prerm
      postremove: packaging/deb/postrm

# They are written with the manifest, which also covers the desktop application.
checksum:
  disable: true

release:
  disable: true
