//! Lets a script run that git has checked out with CRLF line ends, which no POSIX shell reads.

use std::io::Read;
use std::path::{Path, PathBuf};

use adlc_base::{Result, Tree, paths, text};

/// `folder`, or if git has given its files CRLF, a copy with LF in the cache. Any file may be sourced, so the copy is whole.
pub fn runnable(folder: &Path, scripts: impl IntoIterator<Item = PathBuf>) -> PathBuf {
    if cfg!(windows) || !scripts.into_iter().any(|script| has_crlf(&script)) {
        return folder.into();
    }
    copy(folder)
        .inspect_err(|error| log::warn!("a hook's script has CRLF line ends: {error}"))
        .unwrap_or_else(|_| folder.into())
}

fn has_crlf(script: &Path) -> bool {
    let mut start = Vec::new();
    let read = |file: std::fs::File| file.take(4096).read_to_end(&mut start);
    script.is_file() && std::fs::File::open(script).and_then(read).is_ok() && is_crlf_text(&start)
}

fn is_crlf_text(bytes: &[u8]) -> bool {
    !bytes.contains(&0) && bytes.windows(2).any(|pair| pair == b"\r\n")
}

fn copy(folder: &Path) -> Result<PathBuf> {
    let mut tree = Tree::installed(folder)?;
    let (cache, name) = (paths::cache_folder("lf")?, text::sha256(tree.hash()?));
    let copy = cache.join(&name[..16]);
    if copy.is_dir() {
        return Ok(copy);
    }
    let stage = tempfile::tempdir_in(&cache)?;
    let staged = stage.path().join("files");
    tree.copy_to(&staged)?;
    for path in tree.paths().map(|path| staged.join(path)) {
        if has_crlf(&path)
            && let Ok(text) = fs_err::read_to_string(&path)
        {
            adlc_base::files::replace(&path, text.replace("\r\n", "\n"))?;
        }
    }
    // Another hook may have made the same copy meanwhile.
    match fs_err::rename(staged, &copy) {
        Err(error) if !copy.is_dir() => Err(error.into()),
        _ => Ok(copy),
    }
}
