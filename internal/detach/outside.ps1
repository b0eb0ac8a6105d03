# Creates a process through WMI, with our variables, and prints its id. For Windows PowerShell 5.1.
# The script is passed as one argument, so it must not contain a double quote.
$ErrorActionPreference = 'Stop'
try {
    $variables = [Environment]::GetEnvironmentVariables().GetEnumerator() |
        Where-Object { $_.Key -notlike 'DETACH_*' -and $_.Key -notlike '=*' } |
        ForEach-Object { $_.Key + '=' + $_.Value }
    # No console, a new process group, Unicode variables, and not in the job of the WMI service.
    $flags = 0x8 -bor 0x200 -bor 0x400 -bor 0x1000000
    $startup = New-CimInstance -ClassName Win32_ProcessStartup -ClientOnly -Property @{
        CreateFlags          = [uint32] $flags
        EnvironmentVariables = [string[]] $variables
    }
    $created = Invoke-CimMethod -ClassName Win32_Process -MethodName Create -Arguments @{
        CommandLine               = $env:DETACH_COMMAND_LINE
        CurrentDirectory          = $env:DETACH_FOLDER
        ProcessStartupInformation = $startup
    }
    if ($created.ReturnValue -ne 0) { throw ('Win32_Process.Create returned ' + $created.ReturnValue) }
    $created.ProcessId
} catch {
    [Console]::Error.WriteLine($_.Exception.Message)
    exit 1
}
