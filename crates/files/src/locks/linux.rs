//! Linux names a file system by a number, and all those of FUSE by the same one.

use std::io;
use std::path::Path;

use rustix::fs::{major, minor, stat, statfs};

const FUSE: u32 = 0x6573_5546;

/// The values of `f_type` in statfs(2).
const SHARED: &[(u32, &str)] = &[
    (0x0000_6969, "NFS"),
    (0x0000_517B, "SMB"),
    (0xFE53_4D42, "SMB"),
    (0xFF53_4D42, "CIFS"),
    (0x0102_1997, "9p"),
    (0x786F_4256, "vboxsf"),
    (0x7C7C_6673, "prl_fs"),
    (0xBACB_ACBC, "vmhgfs"),
    (0x6A65_6A63, "a Docker Desktop share"),
    (0x5346_414F, "AFS"),
    (0x6B41_4653, "AFS"),
    (0x7375_7245, "Coda"),
    (0x00C3_6400, "Ceph"),
    (0x0BD0_0BD0, "Lustre"),
];

/// How the types of shared FUSE mounts begin. Others, such as NTFS, overlays and encrypted
/// folders, are local, and the kernel keeps their locks.
const SHARED_FUSE: &[&str] = &[
    "blobfuse",
    "ceph",
    "curlftpfs",
    "davfs",
    "gcsfuse",
    "glusterfs",
    "grpcfuse",
    "gvfsd",
    "osxfs",
    "prl_fs",
    "rclone",
    "s3fs",
    "smbnetfs",
    "sshfs",
    "virtiofs",
    "vmhgfs",
];

pub fn shared_file_system(dir: &Path) -> io::Result<Option<String>> {
    // The field's type differs between architectures, and its values fit in 32 bits.
    let magic = statfs(dir)?.f_type as u32;
    if magic != FUSE {
        return Ok(shared_by_magic(magic).map(String::from));
    }
    let device = stat(dir)?.st_dev;
    // Without /proc, the system does not say which kind of FUSE mount this is.
    let mounts = std::fs::read("/proc/self/mountinfo").unwrap_or_default();
    let device = format!("{}:{}", major(device), minor(device));
    Ok(shared_fuse(&String::from_utf8_lossy(&mounts), &device).map(String::from))
}

fn shared_by_magic(magic: u32) -> Option<&'static str> {
    SHARED.iter().find(|(known, _)| *known == magic).map(|(_, name)| *name)
}

/// In proc_pid_mountinfo(5), the third field is the device, and the type follows a lone hyphen.
fn shared_fuse<'a>(mountinfo: &'a str, device: &str) -> Option<&'a str> {
    let mount = mountinfo.lines().find(|line| line.split(' ').nth(2) == Some(device))?;
    let kind = mount.split_once(" - ")?.1.split(' ').next()?;
    let name = kind.strip_prefix("fuse.").unwrap_or(kind);
    SHARED_FUSE.iter().any(|known| name.starts_with(known)).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn network_file_systems_are_told_from_local_ones() {
        assert_eq!(shared_by_magic(rustix::fs::NFS_SUPER_MAGIC as u32), Some("NFS"));
        // A 32-bit system gives this one as a negative number.
        assert_eq!(shared_by_magic(-11_317_950_i32 as u32), Some("CIFS"));
        let [ext4, btrfs, tmpfs, overlay] = [0xEF53, 0x9123_683E, 0x0102_1994, 0x794C_7630];
        assert_eq!([ext4, btrfs, tmpfs, overlay].map(shared_by_magic), [None; 4]);
    }

    #[test]
    fn a_fuse_mount_is_judged_by_its_own_type() {
        let mounts = "\
            40 1 0:41 / /mnt/a\\040-\\040b rw shared:7 master:2 - fuse.sshfs me@box:/ rw\n\
            41 1 0:42 / /mnt/host rw - virtiofs share rw\n\
            42 1 0:43 / /mnt/hgfs rw - fuse.vmhgfs-fuse vmhgfs-fuse rw\n\
            43 1 0:4 / /mnt/sshfs rw - fuse.gocryptfs sshfs rw\n\
            44 1 8:17 / /mnt/usb rw - fuseblk /dev/sdb1 rw\n";
        let found = ["0:41", "0:42", "0:43", "0:4", "8:17", "9:9"].map(|d| shared_fuse(mounts, d));
        assert_eq!(found, [Some("sshfs"), Some("virtiofs"), Some("vmhgfs-fuse"), None, None, None]);
    }
}
