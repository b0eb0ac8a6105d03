# Builds chatgpt-web2api and starts it. With -Demo (or --demo) it runs against a simulated site and needs no
# account. Other arguments go to the program. For Windows PowerShell 5.1 and PowerShell 7.
#
# There is no param block, so that PowerShell does not take the program's flags for its own.

# Check exit codes instead of using 'Stop', with which version 5.1 can treat Go's progress lines as errors.
$ErrorActionPreference = 'Continue'

function Stop-Start([string] $Message) {
    [Console]::Error.WriteLine($Message)
    exit 1
}

$downloadAdvice = 'Check your network, set HTTPS_PROXY, or choose a module mirror that you can reach with: go env -w GOPROXY=URL'
$needed = (Select-String -LiteralPath (Join-Path $PSScriptRoot 'go.mod') -Pattern '^go (\S+)').Matches[0].Groups[1].Value
if (-not (Get-Command go -CommandType Application -ErrorAction SilentlyContinue)) {
    Stop-Start "Go is not installed, or not on PATH. Install Go $needed or later: https://go.dev/doc/install"
}
# This fails when Go is too old for go.mod and cannot fetch a newer toolchain.
go -C $PSScriptRoot list -m | Out-Null
if ($LASTEXITCODE -ne 0) {
    Stop-Start "You need Go $needed or later, but you have: $(go version). See https://go.dev/doc/install`nGo can also download that version itself. $downloadAdvice"
}

$demoFlags = '--demo', '-Demo'
$rest = @($args | Where-Object { $demoFlags -notcontains "$_" })
$command = if ($rest.Count -lt $args.Count) { 'demo' } else { 'start' }

$bin = Join-Path $PSScriptRoot 'bin'
$program = Join-Path $bin "chatgpt-web2api$(go env GOEXE)"
if (-not (Test-Path -LiteralPath $program)) {
    [Console]::Error.WriteLine('Building. The first time takes a few minutes.')
}

# Windows cannot overwrite a running program, but can rename it. go install leaves an up-to-date program alone
# and moves a running one aside, to NAME.exe~.
$saved = $env:GOBIN, $env:CGO_ENABLED
try {
    $env:GOBIN = $bin
    if (-not $env:CGO_ENABLED) { $env:CGO_ENABLED = '0' }
    go -C $PSScriptRoot install -tags nomsgpack -buildvcs=false ./cmd/...
} finally {
    $env:GOBIN, $env:CGO_ENABLED = $saved
}
if ($LASTEXITCODE -ne 0) {
    # Listing the packages needs their modules, but compiles nothing.
    go -C $PSScriptRoot list -deps -tags nomsgpack -buildvcs=false ./cmd/... 2>&1 | Out-Null
    if ($LASTEXITCODE -ne 0) { Stop-Start "Go could not download the modules that it needs. $downloadAdvice" }
    Stop-Start 'The build failed. If a file is in use, stop the running chatgpt-web2api and try again.'
}

& $program $command --install-browser @rest
# A program that could not be started at all leaves no exit code.
if (-not $? -and $LASTEXITCODE -eq 0) { exit 1 }
exit $LASTEXITCODE
