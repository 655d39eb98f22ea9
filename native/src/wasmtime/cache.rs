//! The guest's machine code on disk, as compiling it takes seconds.
//!
//! A file holds the code and then its checksum. The checksum is seeded with the key, so a file
//! made for another guest, wasmtime or processor fails it just as a damaged one does.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use xxhash_rust::xxh3::xxh3_128_with_seed;

const PREFIX: &str = "engine-";
const SUFFIX: &str = ".cwasm";

/// A few builds can share the folder without evicting each other, and old ones do not pile up.
const MAX_FILES: usize = 8;

pub struct Cache {
    folder: PathBuf,
    key: u64,
}

impl Cache {
    /// `key` covers all that the code depends on. Gives `None` if the user has no cache folder.
    pub fn of_user(key: u64) -> Option<Self> {
        let chosen = env::var_os("TRUFA_CACHE").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let folder = chosen.or_else(|| Some(dirs::cache_dir()?.join("trufa").join("wasmtime")))?;
        Some(Self { folder, key })
    }

    /// What was written under this key, if it is intact.
    pub fn read(&self) -> Option<Vec<u8>> {
        let mut bytes = fs::read(self.file()).ok()?;
        let (code, checksum) = bytes.split_last_chunk()?;
        let length = (*checksum == self.checksum(code)).then_some(code.len())?;
        bytes.truncate(length);
        Some(bytes)
    }

    /// Replaces the file in one step, so that another process reads all of it or none.
    pub fn write(&self, code: &[u8]) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let mut draft = tempfile::Builder::new().prefix(PREFIX).suffix(SUFFIX).tempfile_in(&self.folder)?;
        draft.write_all(code)?;
        draft.write_all(&self.checksum(code))?;
        draft.persist(self.file())?;
        self.remove_oldest()
    }

    fn file(&self) -> PathBuf {
        self.folder.join(format!("{PREFIX}{:016x}{SUFFIX}", self.key))
    }

    fn checksum(&self, code: &[u8]) -> [u8; 16] {
        xxh3_128_with_seed(code, self.key).to_le_bytes()
    }

    fn remove_oldest(&self) -> io::Result<()> {
        let mut files: Vec<_> = fs::read_dir(&self.folder)?.flatten().map(|entry| entry.path()).collect();
        files.retain(|file| is_ours(file));
        files.sort_by_cached_key(|file| Reverse(fs::metadata(file).and_then(|facts| facts.modified()).ok()));
        files.iter().skip(MAX_FILES).try_for_each(fs::remove_file)
    }
}

/// The user may have chosen a folder that holds other things.
fn is_ours(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(PREFIX) && name.ends_with(SUFFIX)
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    use super::*;

    fn cache(folder: &tempfile::TempDir, key: u64) -> Cache {
        Cache { folder: folder.path().join("new"), key }
    }

    #[test]
    fn any_change_to_a_file_is_noticed() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache(&folder, 1);
        assert_eq!(cache.read(), None);
        cache.write(b"code").unwrap();
        assert_eq!(cache.read().unwrap(), b"code");

        let intact = fs::read(cache.file()).unwrap();
        for at in 0..intact.len() {
            let mut flipped = intact.clone();
            flipped[at] ^= 1;
            for damaged in [&flipped, &intact[..at]] {
                fs::write(cache.file(), damaged).unwrap();
                assert_eq!(cache.read(), None, "byte {at}");
            }
        }
    }

    #[test]
    fn code_for_another_key_is_refused_under_any_name() {
        let folder = tempfile::tempdir().unwrap();
        let (old, new) = (cache(&folder, 1), cache(&folder, 2));
        old.write(b"code").unwrap();
        fs::copy(old.file(), new.file()).unwrap();
        assert_eq!(new.read(), None);
    }

    #[test]
    fn only_our_oldest_files_are_removed() {
        let folder = tempfile::tempdir().unwrap();
        let set_age = |file: &Path, seconds| {
            let file = fs::File::options().create(true).append(true).open(file).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)).unwrap();
        };
        let caches: Vec<_> = (1..=MAX_FILES as u64 + 2).map(|key| cache(&folder, key)).collect();
        let foreign = caches[0].folder.join("engine-notes.txt");
        for cache in &caches {
            cache.write(b"code").unwrap();
            set_age(&cache.file(), cache.key);
            set_age(&foreign, 0);
        }
        let lost: Vec<_> = caches.iter().filter(|cache| cache.read().is_none()).map(|it| it.key).collect();
        assert_eq!(lost, [1, 2]);
        assert!(foreign.exists());
    }
}
