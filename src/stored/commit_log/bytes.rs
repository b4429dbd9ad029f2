//! A cursor over the bytes of a mutation.

/// The bytes are not what the format, or the table's schema, calls for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a mutation cannot be decoded in full")]
pub struct Malformed;

#[inline]
pub fn ensure(holds: bool) -> Result<(), Malformed> {
    holds.then_some(()).ok_or(Malformed)
}

/// What is left to read.
#[derive(Clone, Copy)]
pub struct Bytes<'a>(pub &'a [u8]);

impl<'a> Bytes<'a> {
    #[inline]
    pub fn take(&mut self, length: usize) -> Result<&'a [u8], Malformed> {
        self.0.split_off(..length).ok_or(Malformed)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        self.take(N)?.try_into().or(Err(Malformed))
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8, Malformed> {
        self.0.split_off_first().copied().ok_or(Malformed)
    }

    /// The leading ones of the first byte count the bytes that follow it.
    #[inline]
    pub fn vint(&mut self) -> Result<u64, Malformed> {
        let first = self.byte()?;
        if first < 0x80 {
            return Ok(first.into());
        }
        let more = first.leading_ones();
        let rest = self.take(more as usize)?.iter();
        let high = u64::from(first) & (0xff >> more);
        Ok(rest.fold(high, |value, &byte| value << 8 | u64::from(byte)))
    }

    /// A length, or a number of things that each take a byte or more.
    #[inline]
    pub fn count(&mut self) -> Result<usize, Malformed> {
        let count = usize::try_from(self.vint()?).ok();
        count.filter(|&it| it <= self.0.len()).ok_or(Malformed)
    }

    #[inline]
    pub fn with_length(&mut self) -> Result<&'a [u8], Malformed> {
        let length = self.count()?;
        self.take(length)
    }

    /// What has been read since the cursor was at `earlier`.
    #[inline]
    pub fn since(self, earlier: Self) -> &'a [u8] {
        &earlier.0[..earlier.0.len() - self.0.len()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_byte_gives_the_length_of_a_vint() {
        for (bytes, value) in [
            (&[0x7f][..], Ok(127)),
            (&[0x80, 0x80], Ok(128)),
            (&[0xc1, 0, 2], Ok(0x1_0002)),
            (&[0xfe, 1, 0, 0, 0, 0, 0, 0], Ok(1 << 48)),
            (&[0xff; 9], Ok(u64::MAX)),
            (&[0xff; 8], Err(Malformed)),
            (&[], Err(Malformed)),
        ] {
            assert_eq!(Bytes(bytes).vint(), value, "{bytes:x?}");
        }
    }
}
