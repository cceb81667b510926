//! Every call that differs between Unix and Windows.

pub use imp::*;

#[cfg(unix)]
mod imp {
    use std::fs::{File, Metadata};
    use std::io;
    use std::os::unix::fs::MetadataExt;
    use std::path::Path;

    use process_wrap::std::{CommandWrap, ProcessGroup};

    /// The variants of a skill's `scripts:` that can run here, best first, each with the
    /// interpreters to try.
    pub const INTERPRETERS: &[(&str, &[&[&str]])] =
        &[("sh", &[&["bash"], &["sh"]]), ("py", &[&["python3"], &["python"]])];

    pub fn link_folder(target: &Path, link: &Path) -> io::Result<()> {
        std::os::unix::fs::symlink(target, link)
    }

    /// What to lock to have `folder` to oneself. The folder itself leaves no file behind.
    pub fn lock_handle(folder: &Path) -> io::Result<File> {
        File::open(folder)
    }

    /// Files can be renamed between two folders of one device.
    pub fn device(_: &Path, metadata: &Metadata) -> impl PartialEq + use<> {
        metadata.dev()
    }

    /// Makes killing the child end all that it started.
    pub fn group(command: &mut CommandWrap) {
        command.wrap(ProcessGroup::leader());
    }
}

#[cfg(windows)]
mod imp {
    use std::fs::{File, Metadata};
    use std::io;
    use std::path::Path;

    use process_wrap::std::{CommandWrap, JobObject};

    pub const INTERPRETERS: &[(&str, &[&[&str]])] = &[
        (
            "ps",
            &[&["pwsh", "-NoProfile", "-File"], &["powershell", "-NoProfile", "-ExecutionPolicy", "Bypass", "-File"]],
        ),
        ("py", &[&["py", "-3"], &["python"]]),
    ];

    pub fn link_folder(target: &Path, link: &Path) -> io::Result<()> {
        std::os::windows::fs::symlink_dir(target, link)
    }

    /// A folder cannot be locked here, so a file named after it stands in.
    pub fn lock_handle(folder: &Path) -> io::Result<File> {
        let name = format!("adlc-{}.lock", crate::text::sha256(folder.as_os_str().as_encoded_bytes()));
        File::options().create(true).write(true).truncate(false).open(std::env::temp_dir().join(name))
    }

    pub fn device(path: &Path, _: &Metadata) -> impl PartialEq + use<> {
        path.components().next().map(|drive| drive.as_os_str().to_ascii_lowercase())
    }

    pub fn group(command: &mut CommandWrap) {
        command.wrap(JobObject);
    }
}
