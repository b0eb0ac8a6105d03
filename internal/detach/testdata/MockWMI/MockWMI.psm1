# Takes the place of the two WMI commands. It saves the request in MOCK_REQUEST, and returns MOCK_RESULT.
function New-CimInstance([string] $ClassName, [switch] $ClientOnly, [hashtable] $Property) { $Property + @{ Class = $ClassName } }

function Invoke-CimMethod([string] $ClassName, [string] $MethodName, [hashtable] $Arguments) {
    $Arguments + @{ Method = "$ClassName.$MethodName" } | ConvertTo-Json -Depth 3 | Set-Content $env:MOCK_REQUEST
    @{ ReturnValue = [int] $env:MOCK_RESULT; ProcessId = 4321 }
}
