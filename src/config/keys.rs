//! Key files in chrony's format: `1 AES128 HEX:<32 digits>`, one key to a line.

use std::num::NonZeroU32;
use std::path::Path;

use super::error::{Error, Origin};
use crate::probe::Key;

/// No error quotes the file, because any word of a mistyped line could be the secret.
pub fn parse(path: &Path, text: &str) -> Result<Vec<Key>, Error> {
    let mut keys: Vec<Key> = Vec::new();
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        if line.is_empty() || line.starts_with(['#', ';', '!', '%']) {
            continue;
        }
        let origin = Origin::line(path, number);
        let key = parse_line(line).map_err(|problem| origin.error(problem))?;
        if keys.iter().any(|earlier| earlier.id() == key.id()) {
            return Err(origin.error("expected an id that no earlier line has"));
        }
        keys.push(key);
    }
    Ok(keys)
}

fn parse_line(line: &str) -> Result<Key, String> {
    let words: Vec<&str> = line.split_whitespace().collect();
    let (id, cipher, secret) = match words[..] {
        [id, cipher, secret] => (id, cipher, secret),
        [id, cipher, secret, comment, ..] if comment.starts_with('#') => (id, cipher, secret),
        _ => return Err("expected an id, a type and a key: 1 AES128 HEX:<32 digits>".into()),
    };
    let id: NonZeroU32 = id.parse().or(Err("expected an id from 1 to 4294967295"))?;
    let length = match cipher.to_ascii_uppercase().as_str() {
        "AES128" => 16,
        "AES256" => 32,
        _ => return Err("expected the type AES128 or AES256".into()),
    };
    let secret = match secret.split_once(':') {
        Some((form, digits)) if form.eq_ignore_ascii_case("HEX") => from_hex(digits),
        Some((form, text)) if form.eq_ignore_ascii_case("ASCII") => Some(text.into()),
        _ => Some(secret.into()),
    };
    let secret = secret.filter(|secret| secret.len() == length);
    let key = secret.and_then(|secret| Key::new(id.get(), &secret));
    let digits = 2 * length;
    key.ok_or(format!(
        "expected HEX: and {digits} hexadecimal digits, or ASCII: and {length} characters"
    ))
}

fn from_hex(digits: &str) -> Option<Vec<u8>> {
    let nibble = |digit: u8| char::from(digit).to_digit(16);
    let byte = |pair: &[u8]| Some((nibble(pair[0])? << 4 | nibble(*pair.get(1)?)?) as u8);
    digits.as_bytes().chunks(2).map(byte).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEX: &str = "30313233343536373839616263646566";

    fn read(text: &str) -> Result<Vec<Key>, String> {
        parse(Path::new("keys"), text).map_err(|error| error.to_string())
    }

    #[test]
    fn every_spelling_of_a_key_signs_alike() {
        let expected = Key::new(7, b"0123456789abcdef").unwrap().trailer(b"header");
        for text in [
            format!("7 AES128 HEX:{HEX}"),
            format!("# old\r\n; keys\r\n\r\n 7\taes128  hex:{HEX} # new\r\n"),
            "7 AES128 ASCII:0123456789abcdef".into(),
            "7 AES128 0123456789abcdef".into(),
        ] {
            let keys = read(&text).unwrap();
            assert_eq!(keys.len(), 1);
            assert_eq!(keys[0].trailer(b"header"), expected, "{text}");
        }
    }

    #[test]
    fn a_wrong_line_is_named_without_its_secret() {
        for (line, expected) in [
            (format!("2 HEX:{HEX}"), "an id, a type and a key"),
            (format!("0 AES128 HEX:{HEX}"), "an id from 1"),
            (format!("1 AES128 HEX:{HEX}"), "an id that no earlier line"),
            (format!("2 SHA1 HEX:{HEX}"), "the type AES128 or AES256"),
            (format!("2 HEX:{HEX} AES128"), "the type AES128 or AES256"),
            (format!("2 AES256 HEX:{HEX}"), "HEX: and 64 hexadecimal"),
            (format!("2 AES128 HEX:{HEX}0"), "HEX: and 32 hexadecimal"),
            (format!("2 AES128 {HEX}"), "HEX: and 32 hexadecimal"),
        ] {
            let error = read(&format!("1 AES256 HEX:{HEX}{HEX}\n{line}")).unwrap_err();
            assert!(
                error.starts_with(&format!("keys:2: expected {expected}")),
                "{error}"
            );
            assert!(!error.contains(HEX));
        }
    }
}
