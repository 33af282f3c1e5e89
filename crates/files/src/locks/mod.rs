//! A lock on a shared file system may not reach the other machine, and two writers would then
//! damage a ledger.

#[cfg(target_os = "linux")]
mod linux;

use std::io::{self, ErrorKind};
use std::path::Path;

#[cfg(target_os = "linux")]
use self::linux::shared_file_system;

/// Fails with `Unsupported` if the system says that `dir`, which exists, is on a network file
/// system or is shared into a virtual machine. The error's text is written for the user.
pub fn require_trusted_locks(dir: &Path) -> io::Result<()> {
    shared_file_system(dir)?.map_or(Ok(()), |name| Err(refusal(dir, &name)))
}

fn refusal(dir: &Path, file_system: &str) -> io::Error {
    let message = format!(
        "{} is on a shared file system ({file_system}), whose locks cannot be trusted; keep the \
         ledger in a local folder (--ledger or TALLYBOOK_DIR), in PostgreSQL, or behind a server \
         (`tallybook serve`)",
        dir.display()
    );
    io::Error::new(ErrorKind::Unsupported, message)
}

#[cfg(target_os = "macos")]
fn shared_file_system(dir: &Path) -> io::Result<Option<String>> {
    let mount = rustix::fs::statfs(dir)?;
    let letters = mount.f_fstypename.iter().take_while(|&&letter| letter != 0);
    let name: String = letters.map(|&letter| char::from(letter as u8)).collect();
    let is_local = mount.f_flags & libc::MNT_LOCAL as u32 != 0;
    Ok(is_shared_on_macos(&name, is_local).then_some(name))
}

/// A folder that is shared into a virtual machine may call itself local.
#[cfg(any(target_os = "macos", test))]
fn is_shared_on_macos(name: &str, is_local: bool) -> bool {
    let name = name.to_ascii_lowercase();
    !is_local || ["virtiofs", "vmhgfs", "prl_fs", "vboxsf"].iter().any(|known| name.contains(known))
}

#[cfg(windows)]
fn shared_file_system(dir: &Path) -> io::Result<Option<String>> {
    // The canonical form of a path on a mapped drive is its UNC path.
    Ok(is_unc(&dir.canonicalize()?.to_string_lossy()).then(|| "a network share".into()))
}

#[cfg(any(windows, test))]
fn is_unc(canonical_path: &str) -> bool {
    canonical_path.starts_with(r"\\?\UNC\")
}

#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
fn shared_file_system(_dir: &Path) -> io::Result<Option<String>> {
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_local_folder_is_accepted() {
        require_trusted_locks(tempfile::tempdir().unwrap().path()).unwrap();
    }

    #[test]
    fn the_refusal_names_the_file_system_and_the_alternatives() {
        let message = refusal(Path::new("/mnt/team"), "NFS").to_string();
        for word in ["/mnt/team", "NFS", "--ledger", "TALLYBOOK_DIR", "PostgreSQL", "serve"] {
            assert!(message.contains(word), "{message}");
        }
    }

    #[test]
    fn macos_and_windows_tell_shares_from_local_disks() {
        assert!(!is_shared_on_macos("apfs", true));
        assert!(is_shared_on_macos("smbfs", false));
        assert!(is_shared_on_macos("AppleVirtIOFS", true));
        assert!(is_unc(r"\\?\UNC\server\share\project"));
        assert!(!is_unc(r"\\?\C:\UNC\project"));
    }
}
