# The event arrives as JSON on stdin. Exit 2 blocks the call, and stderr tells the model why.
if grep -Eq '"(file_path|filePath|path)":"([^"]*/)?\.env"|\*\*\* (Add|Update) File: ([^\\]*/)?\.env\\n'; then
    echo "Files named .env are the user's. Put the setting in .env.example instead." >&2
    exit 2
fi
