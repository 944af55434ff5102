//! Reading with a limit, and writing so that a file is whole or absent.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::Path,
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use tempfile::NamedTempFile;

/// Reads a whole file.
///
/// # Errors
///
/// With [`io::ErrorKind::FileTooLarge`] if it has more than `limit` bytes, or never ends.
pub fn read_limited(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let too_large =
        || io::Error::new(io::ErrorKind::FileTooLarge, format!("it is over {} MiB", limit >> 20));
    let length = usize::try_from(file.metadata()?.len())
        .ok()
        .filter(|length| *length <= limit)
        .ok_or_else(too_large)?;
    // Room for the whole of it, so that growing leaves no copy of a secret behind.
    let mut bytes = Vec::with_capacity(length.max(4096) + 1);
    file.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit { Err(too_large()) } else { Ok(bytes) }
}

/// Creates a file that only its owner can read, and fails if the file exists. The bytes are never
/// under a temporary name, where a process that is killed would leave them.
pub(crate) fn create_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Not every file system has unnamed files. Any other failure comes again below.
    #[cfg(target_os = "linux")]
    if write_and_then_name(path, bytes).is_ok() {
        return Ok(());
    }
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.write(true).create_new(true).open(path)?;
    let restricted = if cfg!(windows) { restrict_to_owner(path) } else { Ok(()) };
    let written = restricted.and_then(|()| file.write_all(bytes)).and_then(|()| file.sync_all());
    written.inspect_err(|_| _ = fs::remove_file(path))
}

/// Writes a private file that has no name until it is whole and on disk.
#[cfg(target_os = "linux")]
fn write_and_then_name(path: &Path, bytes: &[u8]) -> io::Result<()> {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};

    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let mut file = File::from(open(folder_of(path), flags, Mode::RUSR | Mode::WUSR)?);
    file.write_all(bytes)?;
    file.sync_all()?;
    let unnamed = format!("/proc/self/fd/{}", file.as_raw_fd());
    Ok(linkat(CWD, unnamed, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
}

/// On Windows a file inherits its folder's access list, and safe Rust has no call to change that.
pub(crate) fn restrict_to_owner(path: &Path) -> io::Result<()> {
    // The owner has full access, which a folder passes on to its files.
    let grant = if path.is_dir() { "*S-1-3-4:(OI)(CI)F" } else { "*S-1-3-4:F" };
    let status = (Command::new("icacls").arg(path))
        .args(["/inheritance:r", "/grant:r", grant])
        .stdout(Stdio::null())
        .status()?;
    if status.success() { Ok(()) } else { Err(io::Error::other("icacls cannot make it private")) }
}

/// Replaces or creates a file in one step, so that only its owner can read it.
pub(crate) fn replace_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    written(NamedTempFile::new_in(folder_of(path))?, bytes)?.persist(path)?;
    sync_folder(folder_of(path))
}

/// Replaces a file in one step, keeping its permissions; or creates it with the usual ones.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    stage(path, bytes)?.persist(path)?;
    sync_folder(folder_of(path))
}

/// Writes what is to [`replace`] a file, under a temporary name beside it.
pub(crate) fn stage(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let file = tempfile::Builder::new().make_in(folder_of(path), |path| File::create_new(path))?;
    if let Ok(old) = fs::metadata(path) {
        file.as_file().set_permissions(old.permissions())?;
    }
    written(file, bytes)
}

/// Windows may refuse to replace a file that is being read, so there this tries for two seconds.
pub(crate) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    for _ in 0..1000 {
        match fs::rename(from, to) {
            Err(error) if cfg!(windows) && error.kind() == io::ErrorKind::PermissionDenied => {
                thread::sleep(Duration::from_millis(2));
            }
            renamed => return renamed,
        }
    }
    fs::rename(from, to)
}

fn written(mut file: NamedTempFile, bytes: &[u8]) -> io::Result<NamedTempFile> {
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    Ok(file)
}

/// Locks an empty file, which it creates if need be, until the handle is dropped. Other processes
/// that lock it wait until then.
///
/// # Errors
///
/// If it cannot be opened for writing, or its file system has no locks.
pub fn lock_file(path: &Path) -> io::Result<File> {
    let file = File::options().append(true).read(true).create(true).open(path)?;
    file.lock().map(|()| file)
}

/// Stands in for locking a file that gets replaced: [`lock_file`], with `.lock` added to its name.
pub(crate) fn lock_beside(path: &Path) -> io::Result<File> {
    lock_file(&crate::SideFile::Lock.beside(path))
}

/// Whether a file is, or would be, somewhere beneath a folder.
pub(crate) fn is_inside(file: &Path, folder: &Path) -> bool {
    let real = |folder| fs::canonicalize(folder).ok();
    real(folder_of(file)).zip(real(folder)).is_some_and(|(home, folder)| home.starts_with(folder))
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Makes a new name in `folder` survive a crash. Windows has no such call.
pub(crate) fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}
