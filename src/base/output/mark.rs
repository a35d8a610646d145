//! How a file shows that turnsmith derived it: its metadata holds a digest of its bytes.
//!
//! The mark says nothing once the bytes change, by whatever means. It is an extended attribute where the file system
//! has those, and else the fraction of a second in the time of the last change.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use xxhash_rust::xxh3::Xxh3Default;

const ATTRIBUTE: &str = "user.turnsmith.derived";
/// The finest step of time that NTFS and SMB keep, in nanoseconds.
const TICK: u32 = 100;
const TICKS_PER_SECOND: u32 = 1_000_000_000 / TICK;

/// A file that cannot be marked is only harder to replace, so nothing here is an error.
pub fn set(path: &Path, digest: u128) {
    if xattr::set(path, ATTRIBUTE, spelled(digest).as_bytes()).is_err() {
        _ = set_time(path, digest);
    }
}

fn spelled(digest: u128) -> String {
    format!("{digest:032x}")
}

/// Never zero, which every file has where times are coarse.
fn fraction(digest: u128) -> u32 {
    (1 + (digest % u128::from(TICKS_PER_SECOND - 1)) as u32) * TICK
}

fn since_epoch(file: &File) -> io::Result<Duration> {
    file.metadata()?.modified()?.duration_since(UNIX_EPOCH).map_err(io::Error::other)
}

/// Moves the time back by less than a second. A time in the future would upset `make` and `tar`.
fn set_time(path: &Path, digest: u128) -> io::Result<()> {
    let file = File::options().write(true).open(path)?;
    let written = since_epoch(&file)?;
    let seconds = written.as_secs().saturating_sub((fraction(digest) > written.subsec_nanos()).into());
    file.set_modified(SystemTime::UNIX_EPOCH + Duration::new(seconds, fraction(digest)))
}

/// Whether the file has the mark of the bytes that it now holds.
pub fn holds(path: &Path) -> io::Result<bool> {
    let mut file = File::open(path)?;
    let (attribute, nanoseconds) = (xattr::get(path, ATTRIBUTE).ok().flatten(), since_epoch(&file)?.subsec_nanos());
    let (mut hasher, mut buffer) = (Xxh3Default::new(), vec![0; 1 << 18]);
    while let count @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..count]);
    }
    let digest = hasher.digest128();
    Ok(attribute.map_or(nanoseconds == fraction(digest), |attribute| attribute == spelled(digest).as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn either_mark_holds_until_a_byte_changes_even_if_size_and_time_stay() {
        let marks: [fn(&Path, u128); 2] = [set, |path, digest| set_time(path, digest).unwrap()];
        for mark in marks {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, "derived").unwrap();
            assert!(!holds(file.path()).unwrap());
            let written = since_epoch(file.as_file()).unwrap();
            mark(file.path(), xxhash_rust::xxh3::xxh3_128(b"derived"));
            let marked = since_epoch(file.as_file()).unwrap();
            assert!(holds(file.path()).unwrap() && written - marked < Duration::from_secs(1));
            std::fs::write(&file, "Derived").unwrap();
            file.as_file().set_modified(UNIX_EPOCH + marked).unwrap();
            assert!(!holds(file.path()).unwrap());
        }
    }
}
