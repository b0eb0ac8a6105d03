# Registers a Windows task that starts the daemon whenever you log on.
#
#   .\logon-task.ps1 -Program C:\Tools\chatgpt-web2api.exe
#
# To remove it: Unregister-ScheduledTask -TaskName chatgpt-web2api
param([Parameter(Mandatory = $true)] [string] $Program)

$ErrorActionPreference = 'Stop'
$user = [Security.Principal.WindowsIdentity]::GetCurrent().Name

$task = @{
    TaskName  = 'chatgpt-web2api'
    # ensure starts the daemon detached and exits, so no console window stays open.
    Action    = New-ScheduledTaskAction -Execute (Resolve-Path -LiteralPath $Program).ProviderPath -Argument 'ensure'
    Trigger   = New-ScheduledTaskTrigger -AtLogOn -User $user
    # The browser needs your desktop.
    Principal = New-ScheduledTaskPrincipal -UserId $user -LogonType Interactive
    # The defaults would lower the priority, refuse to run on battery and stop the task after three days.
    Settings  = New-ScheduledTaskSettingsSet -Priority 4 -AllowStartIfOnBatteries -DontStopIfGoingOnBatteries -ExecutionTimeLimit ([TimeSpan]::Zero)
}
Register-ScheduledTask @task -Force
