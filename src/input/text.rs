//! The one way that a user's file becomes text.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

/// Reads a file of at most `limit` bytes, and ends each line with LF. The error does not name the
/// file.
pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    read_bytes(path, limit).map(|bytes| decode(&bytes))
}

/// The same, for a file that need not be text.
pub fn read_bytes(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    (&file).take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        let problem = format!("larger than the limit of {limit} bytes");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, problem));
    }
    // A reload must not take a shell's `<(...)` for a file that asks for no peers and no password.
    if bytes.is_empty() && file.metadata()?.file_type().is_fifo() {
        return Err(io::Error::other(
            "a pipe that gave nothing; a pipe can be read only once",
        ));
    }
    Ok(bytes)
}

pub fn decode(bytes: &[u8]) -> String {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    text.replace("\r\n", "\n").replace('\r', "\n")
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::os::fd::AsRawFd;

    use super::*;

    #[test]
    fn every_kind_of_line_end_reads_alike() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for text in ["a\n\nb\n", "a\r\n\r\nb\r\n", "a\r\rb\r", "a\r\r\nb\n"] {
            std::fs::write(&file, text).unwrap();
            assert_eq!(read_text(file.path(), 99).unwrap(), "a\n\nb\n", "{text:?}");
        }
    }

    #[test]
    fn a_pipe_is_read_once_and_is_then_no_empty_file() {
        let (reader, mut writer) = io::pipe().unwrap();
        writer.write_all(b"a").unwrap();
        drop(writer);
        let read = || read_text(Path::new(&format!("/dev/fd/{}", reader.as_raw_fd())), 99);
        assert_eq!(read().unwrap(), "a");
        assert!(read().unwrap_err().to_string().contains("only once"));
    }
}
