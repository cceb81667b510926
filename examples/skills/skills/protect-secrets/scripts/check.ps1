# The event arrives as JSON on stdin. Exit 2 blocks the call, and stderr tells the model why.
[string] $payload = [Console]::In.ReadToEnd()
if ($payload -match '"(file_path|filePath|path)":"([^"]*[/\\])?\.env"|\*\*\* (Add|Update) File: ([^\\]*/)?\.env\\n') {
    [Console]::Error.WriteLine("Files named .env are the user's. Put the setting in .env.example instead.")
    exit 2
}
