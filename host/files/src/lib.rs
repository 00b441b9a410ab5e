//! Reading within a limit, and writing whole or not at all.

use std::borrow::Cow;
use std::fs::{self, File};
use std::hash::Hasher;
use std::io::{self, Read, Write};
use std::path::Path;

use encoding_rs::UTF_8;
use rustc_hash::FxHasher;

/// Far above any real input, and low enough that an endless one is refused quickly.
const MAX_INPUT_MIB: u64 = 1 << 10;

/// The bytes of a file.
///
/// # Errors
/// If it cannot be read, or is over the limit.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    read_at_most(path, MAX_INPUT_MIB)
}

/// The bytes of a file, with a limit of its own.
///
/// # Errors
/// If it cannot be read, or is over that limit.
pub fn read_at_most(path: &Path, mib: u64) -> io::Result<Vec<u8>> {
    let (file, limit, mut bytes) = (File::open(path)?, mib << 20, Vec::new());
    // A device or a pipe has no size until it has been read.
    if file.metadata()?.len() > limit
        || file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit
    {
        let size = if mib < 1 << 10 { format!("{mib} MiB") } else { format!("{} GiB", mib >> 10) };
        return Err(io::Error::other(format!("the file is larger than {size}")));
    }
    Ok(bytes)
}

/// Reads UTF-8, or UTF-16 with a byte order mark. Other bytes do no harm in a comment, and elsewhere
/// a parser points at them.
///
/// # Errors
/// As [`read`] and [`decode`].
pub fn read_text(path: &Path) -> io::Result<String> {
    Ok(decode(&read(path)?)?.0.into_owned())
}

/// The text in some bytes, and whether it was UTF-16.
///
/// # Errors
/// If it starts like text in wider units that has no mark.
pub fn decode(bytes: &[u8]) -> io::Result<(Cow<'_, str>, bool)> {
    let (text, encoding, _) = UTF_8.decode(bytes);
    if text.chars().take(2).any(|letter| letter == '\0') {
        return Err(io::Error::other("this is neither UTF-8, nor UTF-16 with a byte order mark"));
    }
    Ok((text, encoding != UTF_8))
}

/// A digest of a file of any size, which tells it from others by chance alone.
///
/// # Errors
/// If it cannot be read.
pub fn fingerprint(path: &Path) -> io::Result<u64> {
    const PIECE: u64 = 1 << 20;
    let (file, mut piece, mut hasher) = (File::open(path)?, Vec::new(), FxHasher::default());
    while (&file).take(PIECE).read_to_end(&mut piece)? > 0 {
        hasher.write(&piece);
        piece.clear();
    }
    Ok(hasher.finish())
}

/// Whether a file must outlast a power cut, which costs milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Durability {
    /// It can be made again.
    Cached,
    /// It is on the disk before it has its name.
    Synced,
}

/// Writes a file that appears whole or not at all.
///
/// # Errors
/// If it cannot be written, in which case any earlier file is as it was.
pub fn replace(path: &Path, bytes: &[u8], durability: Durability) -> io::Result<()> {
    // Renaming would replace a link or a device such as /dev/stdout, rather than write to it.
    if fs::symlink_metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return fs::write(path, bytes);
    }
    let folder = path.parent().unwrap_or(path);
    let mut file = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    file.write_all(bytes)?;
    if durability == Durability::Synced {
        file.as_file().sync_all()?;
    }
    file.persist(path)?;
    Ok(())
}
