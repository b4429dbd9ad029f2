//! A commit log that grows as Cassandra's does, and whose writers all have the right time.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use crate::data_directory::now_micros;
use crate::encode::{self, Update};

const VERSION: u32 = 8;
const SEGMENT_BYTES: usize = 32 << 20;
const MARKER_BYTES: usize = 8;
const SECTION_BYTES: usize = 1 << 20;
const KEPT_SEGMENTS: u64 = 3;
const TABLE: u128 = 0x5b60_8090_e03d_11eb_b4c1_d335_f841_c590;

pub struct Segment {
    directory: PathBuf,
    id: u64,
    file: File,
    /// Where the marker of the open section will go.
    section: usize,
    end: usize,
}

impl Segment {
    /// Also deletes the one that is now too old.
    pub fn create(directory: &Path, id: u64) -> Self {
        let path = |id| directory.join(format!("CommitLog-{VERSION}-{id}.log"));
        let (file, header) = (
            File::create(path(id)).unwrap(),
            encode::header(VERSION, "{}"),
        );
        file.set_len(SEGMENT_BYTES as u64).unwrap();
        file.write_all_at(&header, 0).unwrap();
        if id > KEPT_SEGMENTS {
            fs::remove_file(path(id - KEPT_SEGMENTS)).unwrap();
        }
        Self {
            directory: directory.to_owned(),
            id,
            file,
            section: header.len(),
            end: header.len() + MARKER_BYTES,
        }
    }

    /// Sets a cell in each of these partitions.
    pub fn write(&mut self, keys: impl Iterator<Item = u32>) {
        let entry = |key: u32| {
            let update = Update::cell(TABLE, now_micros(), &[b'x'; 100]);
            encode::entry(&encode::mutation(VERSION, &key.to_be_bytes(), &[update]))
        };
        let entries: Vec<u8> = keys.flat_map(entry).collect();
        if self.end + entries.len() + 2 * MARKER_BYTES > SEGMENT_BYTES {
            self.sync();
            *self = Self::create(&self.directory, self.id + 1);
        }
        self.file.write_all_at(&entries, self.end as u64).unwrap();
        self.end += entries.len();
        if self.end - self.section > SECTION_BYTES {
            self.sync();
        }
    }

    fn sync(&mut self) {
        let marker = encode::marker(self.section, self.end);
        self.file
            .write_all_at(&marker, self.section as u64)
            .unwrap();
        (self.section, self.end) = (self.end, self.end + MARKER_BYTES);
    }
}
