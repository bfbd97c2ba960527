# The desktop application. packaging/desktop.sh runs this in web/, which paths start from.
appId: io.github.agentteam.agentteam
productName: AgentTeam
icon: public/icon-512.png
directories:
  output: build/packages

extraMetadata:
  name: agentteam
  main: build/electron/main.cjs
  description: Reach the coding agents and folders of your desktops from anywhere
files: [build/electron/**, build/renderer/**]
asar: true
npmRebuild: false

# One update replaces the application, the daemon and the managed runtime together.
extraResources:
  - from: build/sidecar/${os}-${arch}/agentteam
    to: bin
    filter: [agentteam, agentteam.exe]
  - from: build/sidecar/${os}-${arch}/agentteam/runtimes
    to: runtimes
  - from: build/sidecar/${os}-${arch}/agentteam/agentteam-manual
    to: manual

protocols:
  - { name: AgentTeam, schemes: [agentteam] }

electronFuses:
  runAsNode: false
  enableNodeOptionsEnvironmentVariable: false
  enableNodeCliInspectArguments: false
  enableEmbeddedAsarIntegrityValidation: true
  onlyLoadAppFromAsar: true
  grantFileProtocolExtraPrivileges: false

# The system's code signature is all that Electron's updater verifies.
forceCodeSigning: true
publish:
  provider: generic
  url: ${env.RELEASE_URL}/desktop
# Each version goes to latest.yml and latest-mac.yml, as it goes to the one index.
detectUpdateChannel: false

mac:
  artifactName: agentteam-desktop_${version}_darwin_${arch}.${ext}
  category: public.app-category.developer-tools
  hardenedRuntime: true
  notarize: true
  target:
    - { target: dmg, arch: [arm64, x64] }
    # Only the updater downloads these.
    - { target: zip, arch: [arm64, x64] }

win:
  artifactName: agentteam-desktop_${version}_windows_${arch}.${ext}
  target:
    - { target: nsis, arch: [arm64, x64] }
nsis:
  perMachine: false
  buildUniversalInstaller: false
