# Runs each script in a folder as if it were typed into PowerShell on Chinese Windows, and prints what the user would see.
# With -Legacy it imitates the defaults of Windows PowerShell 5.1.
param([string] $Folder, [switch] $Legacy)

$ErrorActionPreference = 'Stop'
$screen = [Console]::OpenStandardOutput()
$codePage = [Text.Encoding]::GetEncoding(936)

if ($Legacy) {
    $PSNativeCommandArgumentPassing = 'Legacy'
    $PSDefaultParameterValues = @{
        'Out-File:Encoding' = 'Unicode'; 'Get-Content:Encoding' = $codePage; 'Set-Content:Encoding' = $codePage
    }
    Set-Alias curl Invoke-WebRequest

    # Version 5.1 uses Latin-1 in each direction, unless Content-Type names a charset.
    function Get-BodyEncoding([string] $ContentType) {
        if ($ContentType -match 'charset=([\w-]+)') { [Text.Encoding]::GetEncoding($Matches[1]) } else { [Text.Encoding]::Latin1 }
    }
    function Invoke-RestMethod([string] $Uri, [string] $Method = 'Get', [string] $ContentType, [string] $Body) {
        $response = Invoke-WebRequest $Uri -Method $Method -ContentType $ContentType -Body (Get-BodyEncoding $ContentType).GetBytes($Body)
        (Get-BodyEncoding $response.Headers['Content-Type']).GetString($response.RawContentStream.ToArray()) | ConvertFrom-Json
    }
}

function Show-Text([string] $Text) { $screen.Write([Text.Encoding]::UTF8.GetBytes($Text + "`n")) }

foreach ($script in Get-ChildItem $Folder -Filter *.ps1 | Sort-Object Name) {
    [Console]::OutputEncoding = $codePage
    $OutputEncoding = if ($Legacy) { [Text.Encoding]::ASCII } else { [Text.UTF8Encoding]::new($false) }
    foreach ($statement in [scriptblock]::Create([IO.File]::ReadAllText($script.FullName)).Ast.EndBlock.Statements) {
        $run = [scriptblock]::Create($statement.Extent.Text)
        $last = if ($statement.PipelineElements) { $statement.PipelineElements[-1] }
        $isProgram = $last -is [Management.Automation.Language.CommandAst] -and (Get-Command $last.GetCommandName()).CommandType -eq 'Application'
        if ($isProgram -and $last.Redirections) { throw "Version 5.1 would convert this output, which cannot be imitated: $statement" }
        # A program at the end of a line writes to the console itself, where no code page is used.
        if ($isProgram) { . $run } else { . $run | ForEach-Object { Show-Text $_ } }
    }
    Show-Text '-- end of script --'
}
